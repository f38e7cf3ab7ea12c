#include "debuginfo/files.h"

#include <inttypes.h>

void conv_dwarf_part_deinit(struct conv_dwarf_part *part)
{
	conv_dwarf_data_deinit(&part->data);
	conv_image_destroy(part->file);
	part->file = NULL;
}

struct conv_error *conv_dwarf_handle_open(struct conv_dwarf_handle *handle,
					  const struct conv_debug_sections *sections,
					  const char *path)
{
	CONV_TRY(conv_dwarf_view_open(sections, &handle->view));
	handle->dwarf = dwarf_begin_elf(handle->view, DWARF_C_READ, NULL);
	return handle->dwarf ? NULL : conv_dwarf_error_in(path, NULL);
}

void conv_dwarf_handle_close(struct conv_dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->view);
	*handle = (struct conv_dwarf_handle){ 0 };
}

struct conv_error *conv_dwarf_error_in(const char *path, Dwarf_Die *die)
{
	int number = dwarf_errno();
	const char *reason = number ? dwarf_errmsg(number) : "invalid DWARF";
	if (!die)
		return conv_error_create(
			CONV_DAMAGED, "%s: cannot read the debug info (%s); copy or build it again",
			path, reason);
	return conv_dwarf_error_at(path, dwarf_dieoffset(die), reason);
}

struct conv_error *conv_dwarf_error_at(const char *path, uint64_t offset, const char *reason)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: cannot read the debug info near offset %#" PRIx64
				 " of .debug_info (%s); copy or build it again",
				 path, offset, reason);
}
