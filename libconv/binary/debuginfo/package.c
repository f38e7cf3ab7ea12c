#include "binary/debuginfo/package.h"

#include <dwarf.h>

#include "binary/image/contents.h"

static struct conv_error *damaged(const struct conv_image *file)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: its .debug_cu_index is damaged; make it again with llvm-dwp",
				 conv_image_path(file));
}

static struct conv_error *read_index(struct conv_package *package, const struct conv_image *file,
				     struct conv_cursor index)
{
	package->version = (uint16_t)conv_cursor_u32(&index);
	uint32_t column_count = conv_cursor_u32(&index);
	uint32_t row_count = conv_cursor_u32(&index);
	uint64_t slot_count = conv_cursor_u32(&index);
	uint64_t row_size = column_count * sizeof(uint32_t);
	uint64_t table_size = conv_saturating_multiply(row_count, row_size);
	struct conv_cursor ids = conv_cursor_split(&index, slot_count * sizeof(uint64_t));
	struct conv_cursor rows = conv_cursor_split(&index, slot_count * sizeof(uint32_t));
	package->columns = conv_cursor_split(&index, row_size);
	package->offsets = conv_cursor_split(&index, table_size);
	package->sizes = conv_cursor_split(&index, table_size);
	if (index.overrun || (package->version != 2 && package->version != 5))
		return damaged(file);

	while (rows.left > 0) {
		uint64_t id = conv_cursor_u64(&ids);
		uint32_t row = conv_cursor_u32(&rows);
		if (row > row_count)
			return damaged(file);
		if (row > 0 && !conv_table_set(&package->row_by_id, id, row))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_package_read(struct conv_package *package, const struct conv_image *file)
{
	struct conv_dwarf_reading reading = { .split = true, .is_lazy = true, .thread_count = 1 };
	CONV_TRY(conv_dwarf_data_read_with(&package->part.data, file, reading));
	struct conv_cursor index = conv_dwarf_data_section(&package->part.data, ".debug_cu_index");
	if (index.left == 0)
		return conv_error_create(
			CONV_WRONG_KIND,
			"%s: has no .debug_cu_index, so it is no DWARF package; make one with "
			"`llvm-dwp -e BINARY`",
			conv_image_path(file));
	return read_index(package, file, index);
}

void conv_package_deinit(struct conv_package *package)
{
	conv_dwarf_part_deinit(&package->part);
	conv_table_deinit(&package->row_by_id);
	*package = (struct conv_package){ 0 };
}

/* NULL for a section that is not needed. */
static const char *column_name(const struct conv_package *package, uint32_t column)
{
	switch (column) {
	case DW_SECT_INFO:
		return ".debug_info";
	case DW_SECT_ABBREV:
		return ".debug_abbrev";
	case DW_SECT_STR_OFFSETS:
		return ".debug_str_offsets";
	case DW_SECT_RNGLISTS: /* in version 2 this number stands for macros */
		return package->version == 5 ? ".debug_rnglists" : NULL;
	default:
		return NULL;
	}
}

static struct conv_error *add(struct conv_debug_sections *sections, const char *name,
			      struct conv_cursor contents)
{
	struct conv_debug_section section = { name, contents.next, contents.left };
	if (contents.left == 0 || conv_vector_push(sections, section))
		return NULL;
	return conv_error_no_memory();
}

struct conv_error *conv_package_sections(const struct conv_package *package, uint64_t id,
					 struct conv_debug_sections *sections)
{
	const struct conv_dwarf_data *data = &package->part.data;
	uint64_t row_offset = (conv_table_get(&package->row_by_id, id) - 1) * package->columns.left;
	struct conv_cursor offsets = conv_cursor_at(package->offsets, row_offset);
	struct conv_cursor sizes = conv_cursor_at(package->sizes, row_offset);
	for (struct conv_cursor columns = package->columns; columns.left > 0;) {
		const char *name = column_name(package, conv_cursor_u32(&columns));
		uint32_t offset = conv_cursor_u32(&offsets);
		uint32_t size = conv_cursor_u32(&sizes);
		if (!name)
			continue;
		struct conv_cursor rest =
			conv_cursor_at(conv_dwarf_data_section(data, name), offset);
		struct conv_cursor share = conv_cursor_split(&rest, size);
		if (share.overrun)
			return damaged(package->part.file);
		conv_image_load(data->file, share.next, share.left);
		CONV_TRY(add(sections, name, share));
	}
	return add(sections, ".debug_str", conv_dwarf_data_section(data, ".debug_str"));
}
