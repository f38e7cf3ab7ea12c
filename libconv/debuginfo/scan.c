#include "debuginfo/scan.h"

#include <dwarf.h>

#include "debuginfo/leb128.h"

struct conv_scan conv_scan_of(Dwarf_Die *root, struct conv_cursor info,
			      struct conv_cursor abbreviations, const char *path)
{
	struct conv_scan scan = { .path = path, .offset = dwarf_dieoffset(root) };
	Dwarf_Die same;
	Dwarf_Off table_offset = 0;
	dwarf_cu_die(root->cu, &same, &scan.encoding.version, &table_offset,
		     &scan.encoding.address_size, &scan.encoding.offset_size, NULL, NULL);
	scan.abbreviations = conv_cursor_at(abbreviations, table_offset);

	struct conv_cursor rest = conv_cursor_at(info, scan.offset - dwarf_cuoffset(root));
	uint64_t length = conv_cursor_u32(&rest);
	if (length == DWARF3_LENGTH_64_BIT)
		length = conv_cursor_u64(&rest);
	size_t unit_end = info.left - rest.left + CONV_MIN(length, rest.left);
	scan.entries = conv_cursor_at(conv_cursor_split(&info, unit_end), scan.offset);
	return scan;
}

/* False if the form is unknown. */
static bool skip_varying(struct conv_cursor *entries, uint64_t form,
			 struct conv_unit_encoding encoding)
{
	while (form == DW_FORM_indirect)
		form = conv_read_leb128(entries, false);
	size_t size = 0;
	switch (form) {
	case DW_FORM_string:
		conv_cursor_string(entries);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		size = conv_read_leb128(entries, false);
		break;
	case DW_FORM_block1:
		size = conv_cursor_u8(entries);
		break;
	case DW_FORM_block2:
		size = conv_cursor_u16(entries);
		break;
	case DW_FORM_block4:
		size = conv_cursor_u32(entries);
		break;
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		conv_read_leb128(entries, false);
		break;
	default:
		if (!conv_form_size(form, encoding, &size))
			return false;
	}
	conv_cursor_take(entries, size);
	return true;
}

static bool skip_attributes(struct conv_cursor *entries, const struct conv_abbreviations *table,
			    const struct conv_abbreviation *abbreviation)
{
	for (size_t i = 0; i < abbreviation->varying_count; i++) {
		const struct conv_varying_form *varying =
			&table->varying.items[abbreviation->first_varying + i];
		conv_cursor_take(entries, varying->bytes_before);
		if (!skip_varying(entries, varying->form, table->encoding) || entries->overrun)
			return false;
	}
	conv_cursor_take(entries, abbreviation->bytes_after);
	return !entries->overrun;
}

struct conv_error *conv_scan_subprograms(const struct conv_scan *scan,
					 struct conv_entry_offsets *offsets)
{
	CONV_CLEANUP(conv_abbreviations_deinit) struct conv_abbreviations table = {
		.unread = scan->abbreviations,
		.encoding = scan->encoding,
	};
	uint64_t end = scan->offset + scan->entries.left;
	for (struct conv_cursor entries = scan->entries; entries.left > 0;) {
		uint64_t offset = end - entries.left;
		uint64_t code = conv_read_leb128(&entries, false);
		if (code == 0)
			continue;
		const struct conv_abbreviation *abbreviation =
			conv_abbreviations_find(&table, code);
		if (!abbreviation || !skip_attributes(&entries, &table, abbreviation))
			return table.out_of_memory
				       ? conv_error_no_memory()
				       : conv_dwarf_error_at(scan->path, offset, "invalid DWARF");
		if (abbreviation->is_subprogram_with_code && !conv_vector_push(offsets, offset))
			return conv_error_no_memory();
	}
	return NULL;
}
