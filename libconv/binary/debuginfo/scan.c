#include "binary/debuginfo/scan.h"

struct conv_entry_scan conv_entry_scan_of(Dwarf_Die *root, struct conv_unit_sections sections,
					  const char *path)
{
	struct conv_entry_scan scan = { .path = path, .offset = dwarf_dieoffset(root) };
	struct conv_unit_header header;
	if (conv_unit_header_at(sections, scan.offset - dwarf_cuoffset(root), &header)) {
		scan.encoding = header.encoding;
		scan.abbreviations = header.abbreviations;
		scan.entries =
			conv_cursor_at(conv_cursor_split(&sections.info, header.end), scan.offset);
	}
	return scan;
}

static bool skip_attributes(struct conv_cursor *entries, const struct conv_abbreviations *table,
			    const struct conv_abbreviation *abbreviation)
{
	for (size_t i = 0; i < abbreviation->varying_count; i++) {
		const struct conv_varying_form *varying =
			&table->varying.items[abbreviation->first_varying + i];
		conv_cursor_take(entries, varying->bytes_before);
		if (!conv_skip_value(entries, varying->form, table->encoding) || entries->overrun)
			return false;
	}
	conv_cursor_take(entries, abbreviation->bytes_after);
	return !entries->overrun;
}

static struct conv_error *explain_failure(const struct conv_entry_scan *scan,
					  const struct conv_abbreviations *table, uint64_t offset)
{
	if (table->out_of_memory)
		return conv_error_no_memory();
	if (!table->has_offset_addresses)
		return conv_dwarf_error_at(scan->path, offset, CONV_ENTRY_MISFITS);
	return conv_error_create(
		CONV_UNSUPPORTED,
		"%s: its debug info uses the form DW_FORM_LLVM_addrx_offset, which "
		"is not supported; compile without -mllvm -minimize-addr-in-v5=Form",
		scan->path);
}

struct conv_error *conv_scan_subprograms(const struct conv_entry_scan *scan,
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
			return explain_failure(scan, &table, offset);
		if (abbreviation->is_subprogram_with_code && !conv_vector_push(offsets, offset))
			return conv_error_no_memory();
	}
	return NULL;
}
