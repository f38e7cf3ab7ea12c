#include "binary/debuginfo/file_names.h"

#include <dwarf.h>

#include "binary/debuginfo/line_header.h"

struct header {
	const struct conv_dwarf_data *data;
	struct conv_cursor bytes;
	struct conv_unit_encoding encoding;
};

/* A folder or a file, as the header lists it. */
struct entry {
	const char *path;
	uint64_t folder;
};

struct entries CONV_VECTOR_OF(struct entry);

void conv_file_names_deinit(struct conv_file_names *names)
{
	conv_vector_for_each(table, &names->tables)
		conv_vector_deinit(table);
	conv_vector_deinit(&names->tables);
	conv_table_deinit(&names->by_offset);
}

static struct header skip_to_folders(const struct conv_dwarf_data *data, uint64_t offset)
{
	struct conv_cursor program = conv_line_program_at(
		data->file, conv_dwarf_data_section(data, ".debug_line"), offset);
	conv_image_load(data->file, program.next, program.left);
	struct conv_line_header header;
	if (!conv_line_header_of(program, &header))
		return (struct header){ .data = data };
	return (struct header){ data, header.names, header.encoding };
}

/* Before DWARF 5, a list ends at an empty name, and its entry 0 is implied. */
static bool read_old_list(struct header *header, bool has_files, const char *first,
			  struct entries *entries)
{
	struct entry entry = { .path = first };
	while (conv_vector_push(entries, entry)) {
		entry.path = conv_cursor_string(&header->bytes);
		if (!*entry.path)
			return true;
		if (has_files) {
			entry.folder = conv_read_leb128(&header->bytes, false);
			conv_read_leb128(&header->bytes, false); /* time */
			conv_read_leb128(&header->bytes, false); /* size */
		}
	}
	return false;
}

static const char *read_string_in(struct header *header, const char *section)
{
	uint64_t offset = conv_cursor_integer(&header->bytes, header->encoding.offset_size);
	struct conv_cursor text =
		conv_cursor_at(conv_dwarf_data_section(header->data, section), offset);
	conv_image_load_string(header->data->file, (const char *)text.next);
	return conv_cursor_string(&text);
}

/* Sets the text or the number. After an unknown form, nothing more can be read. */
static void read_value(struct header *header, uint64_t form, const char **text, uint64_t *number)
{
	struct conv_cursor *bytes = &header->bytes;
	switch (form) {
	case DW_FORM_string:
		*text = conv_cursor_string(bytes);
		break;
	case DW_FORM_line_strp:
		*text = read_string_in(header, ".debug_line_str");
		break;
	case DW_FORM_strp:
		*text = read_string_in(header, ".debug_str");
		break;
	case DW_FORM_udata:
		*number = conv_read_leb128(bytes, false);
		break;
	case DW_FORM_data1:
		*number = conv_cursor_u8(bytes);
		break;
	case DW_FORM_data2:
		*number = conv_cursor_u16(bytes);
		break;
	default: {
		/* A value without bytes would let a short list have any number of entries. */
		size_t left = bytes->left;
		if (!conv_skip_value(bytes, form, header->encoding) || bytes->left == left)
			conv_cursor_take(bytes, UINT64_MAX);
	}
	}
}

/* In DWARF 5, a list opens with the content and form of each field of its entries. */
static bool read_list(struct header *header, struct entries *entries)
{
	uint8_t field_count = conv_cursor_u8(&header->bytes);
	struct conv_cursor formats = header->bytes;
	for (int i = 0; i < 2 * field_count; i++)
		conv_read_leb128(&header->bytes, false);
	uint64_t count = conv_read_leb128(&header->bytes, false);
	while (field_count > 0 && entries->count < count) {
		struct entry entry = { .path = "" };
		struct conv_cursor format = formats;
		for (int i = 0; i < field_count; i++) {
			uint64_t content = conv_read_leb128(&format, false);
			struct entry unused;
			read_value(header, conv_read_leb128(&format, false),
				   content == DW_LNCT_path ? &entry.path : &unused.path,
				   content == DW_LNCT_directory_index ? &entry.folder
								      : &unused.folder);
		}
		if (header->bytes.overrun)
			break;
		if (!conv_vector_push(entries, entry))
			return false;
	}
	return true;
}

/* This and the two readers above return false if out of memory. */
static bool read_table(struct header header, const char *unit_folder, struct conv_file_table *table)
{
	CONV_AUTO_VECTOR struct entries folders = { 0 };
	CONV_AUTO_VECTOR struct entries files = { 0 };
	if (header.encoding.version >= 5) {
		if (!read_list(&header, &folders) || !read_list(&header, &files))
			return false;
	} else if (!read_old_list(&header, false, unit_folder, &folders) ||
		   !read_old_list(&header, true, "", &files)) {
		return false;
	}
	conv_vector_for_each(file, &files) {
		if (file->folder >= folders.count)
			break;
		struct conv_file_name name = { folders.items[0].path, "", file->path };
		if (file->folder > 0)
			name.folder = folders.items[file->folder].path;
		if (!conv_vector_push(table, name))
			return false;
	}
	return true;
}

struct conv_error *conv_file_table_at(struct conv_file_names *names,
				      const struct conv_dwarf_data *data, uint64_t offset,
				      const char *unit_folder, const struct conv_file_table **ret)
{
	uint64_t position = conv_table_get(&names->by_offset, offset);
	if (position == 0) {
		position = names->tables.count + 1;
		if (!conv_vector_push(&names->tables, (struct conv_file_table){ 0 }) ||
		    !read_table(skip_to_folders(data, offset), unit_folder,
				conv_vector_last(&names->tables)) ||
		    !conv_table_set(&names->by_offset, offset, position))
			return conv_error_no_memory();
	}
	*ret = &names->tables.items[position - 1];
	return NULL;
}
