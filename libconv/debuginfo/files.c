#include "debuginfo/files.h"

#include <inttypes.h>

#include "image/elfutils_room.h"

struct conv_unit_sections conv_unit_sections_in(const struct conv_debug_sections *sections)
{
	return (struct conv_unit_sections){
		.info = conv_debug_sections_find(sections, ".debug_info"),
		.abbreviations = conv_debug_sections_find(sections, ".debug_abbrev"),
	};
}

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
	if (handle->dwarf)
		return NULL;
	/* The numbers of its errors are not public. */
	const char *reason = conv_libdw_reason();
	if (strcmp(reason, "out of memory") == 0)
		return conv_error_no_memory();
	return conv_error_create(CONV_DAMAGED,
				 "%s: cannot read the debug info (%s); copy or build it again",
				 path, reason);
}

void conv_dwarf_handle_close(struct conv_dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->view);
	*handle = (struct conv_dwarf_handle){ 0 };
}

struct conv_error *conv_dwarf_handle_root(struct conv_dwarf_handle *handle,
					  const struct conv_unit_header *header, Dwarf_Die *ret)
{
	if (!conv_elfutils_has_room(++handle->unit_count))
		return conv_error_no_memory();
	/* libdw would call it invalid DWARF, but it checks nothing that we have not. */
	return dwarf_offdie(handle->dwarf, header->first_entry, ret) ? NULL
								     : conv_error_no_memory();
}

const char *conv_libdw_reason(void)
{
	int number = dwarf_errno();
	return number ? dwarf_errmsg(number) : "invalid DWARF";
}

struct conv_error *conv_dwarf_error_at(const char *path, uint64_t offset, const char *reason)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: cannot read the debug info near offset %#" PRIx64
				 " of .debug_info (%s); copy or build it again",
				 path, offset, reason);
}
