/*
 * Which unit covers which address, found without reading the units' entries. dwarf_addrdie goes by
 * .debug_aranges, which clang does not write; this index takes 0.03 s for ceph-osd.
 */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>
#include <inttypes.h>

enum {
	/* A header, and the first entry, at which libdw looks as soon as it meets an older unit. */
	UNIT_START_SIZE = 2048
};

struct listing {
	struct conv_debuginfo *debuginfo;
	struct conv_unit_sections sections;
	struct conv_table old_units_without_ranges;
};

static void listing_deinit(struct listing *listing)
{
	conv_table_deinit(&listing->old_units_without_ranges);
}

static const char *path_of(const struct listing *listing)
{
	return conv_image_path(conv_image_debug_file(listing->debuginfo->image));
}

/*
 * Strict DWARF 2 cannot give a unit several ranges, except in .debug_aranges. dwarf_getaranges
 * would give up the whole section for one damaged table.
 */
static struct conv_error *add_address_table(const struct listing *listing)
{
	struct conv_debuginfo *debuginfo = listing->debuginfo;
	if (listing->old_units_without_ranges.count == 0)
		return NULL;
	struct conv_cursor rest = conv_dwarf_data_section(&debuginfo->data, ".debug_aranges");
	while (rest.left > 0) {
		size_t left_before = rest.left;
		uint8_t offset_size;
		struct conv_cursor set = conv_take_contribution(&rest, &offset_size);
		conv_cursor_u16(&set); /* the version */
		uint64_t position = conv_table_get(&listing->old_units_without_ranges,
						   conv_cursor_integer(&set, offset_size));
		size_t address_size = conv_cursor_u8(&set) == 4 ? 4 : 8;
		conv_cursor_u8(&set); /* the size of segment selectors */
		size_t header_size = left_before - rest.left - set.left;
		conv_cursor_take(&set, -header_size % (2 * address_size));
		while (position > 0 && set.left >= 2 * address_size) {
			struct conv_span range = { .owner = position - 1 };
			range.start = conv_cursor_integer(&set, address_size);
			range.end = range.start + conv_cursor_integer(&set, address_size);
			CONV_TRY(conv_add_live_range(debuginfo, range, &debuginfo->unit_ranges));
		}
	}
	if (rest.overrun)
		conv_warn(debuginfo->options.log, CONV_DAMAGED,
			  "%s: .debug_aranges is damaged, so some code may be left out; copy or "
			  "build it again",
			  path_of(listing));
	return NULL;
}

static int accept_attribute(Dwarf_Attribute *attribute, void *context)
{
	(void)attribute;
	(void)context;
	return DWARF_CB_OK;
}

/* Otherwise it would hide the units that follow it. Padding is allowed for. */
static bool runs_past_code(const struct conv_debuginfo *debuginfo, size_t first_range)
{
	enum {
		PADDING_MAX = 4096
	};
	const struct conv_code_section *last =
		conv_vector_last(conv_image_code_sections(debuginfo->image));
	uint64_t end = conv_saturating_add(last->link_addr + last->size, PADDING_MAX);
	for (size_t i = first_range; i < debuginfo->unit_ranges.count; i++) {
		if (debuginfo->unit_ranges.items[i].end > end)
			return true;
	}
	return false;
}

/* A scan tells damage from a form that is valid but not supported. */
static struct conv_error *explain_bad_root(const struct listing *listing, Dwarf_Die *root)
{
	struct conv_entry_scan scan = conv_entry_scan_of(root, listing->sections, path_of(listing));
	conv_image_load(listing->debuginfo->data.file, scan.entries.next, scan.entries.left);
	CONV_AUTO_VECTOR struct conv_entry_offsets offsets = { 0 };
	CONV_TRY(conv_scan_subprograms(&scan, &offsets));
	return conv_dwarf_error(listing->debuginfo, root, CONV_ENTRY_MISFITS);
}

static struct conv_error *add_unit(struct listing *listing, const struct conv_unit_header *header,
				   Dwarf_Die *root)
{
	struct conv_debuginfo *debuginfo = listing->debuginfo;
	int tag = dwarf_tag(root);
	if (tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit)
		return NULL;
	if ((tag != DW_TAG_compile_unit && tag != DW_TAG_skeleton_unit) ||
	    dwarf_getattrs(root, accept_attribute, NULL, 0) < 0)
		return explain_bad_root(listing, root);

	struct conv_dwarf_unit unit = {
		.die = *root,
		.range_tables = conv_range_tables_of(&debuginfo->data, root, header->encoding),
	};
	size_t index = debuginfo->units.count;
	size_t first_range = debuginfo->unit_ranges.count;
	CONV_TRY(conv_die_ranges(debuginfo, &unit.range_tables, root, index,
				 &debuginfo->unit_ranges, &unit.discarded_end));
	if (runs_past_code(debuginfo, first_range))
		return conv_dwarf_error(debuginfo, root, "a range runs past the end of the code");
	if (header->encoding.version == 2 && debuginfo->unit_ranges.count == first_range &&
	    !conv_table_set(&listing->old_units_without_ranges, header->offset, index + 1))
		return conv_error_no_memory();
	return conv_vector_push(&debuginfo->units, unit) ? NULL : conv_error_no_memory();
}

static struct conv_error *visit_unit(struct listing *listing, const struct conv_unit_header *header)
{
	struct conv_debuginfo *debuginfo = listing->debuginfo;
	if (header->first_entry == header->end)
		return NULL;
	Dwarf_Die root;
	CONV_TRY(conv_dwarf_handle_root(&debuginfo->handle, header, &root));
	if (!conv_unit_may_hold_code(header))
		return NULL;
	if (!conv_entry_load(debuginfo, &root))
		return conv_error_no_memory();
	size_t range_count = debuginfo->unit_ranges.count;
	struct conv_error *error = add_unit(listing, header, &root);
	if (error)
		debuginfo->unit_ranges.count = range_count;
	return conv_report_lost_unit(debuginfo, &root, error);
}

/* Only the version after ours can be told from damage: its header is laid out alike. */
static struct conv_error *explain_bad_header(const struct listing *listing, uint64_t offset)
{
	struct conv_cursor unit = conv_cursor_at(listing->sections.info, offset);
	uint8_t offset_size;
	unit = conv_take_contribution(&unit, &offset_size);
	uint16_t version = conv_cursor_u16(&unit);
	uint8_t type = conv_cursor_u8(&unit);
	if (version != 6 || type < DW_UT_compile || type > DW_UT_split_type ||
	    conv_cursor_u8(&unit) != 8)
		return conv_dwarf_error_at(path_of(listing), offset, CONV_BAD_HEADER);
	return conv_error_create(CONV_UNSUPPORTED,
				 "%s: the unit at offset %#" PRIx64
				 " of .debug_info is of DWARF 6, "
				 "and only 2 to 5 are supported; compile with -gdwarf-5",
				 path_of(listing), offset);
}

/* Each header leads to the next, so a bad one hides all later units, and the file is refused. */
static struct conv_error *list_units(struct listing *listing)
{
	listing->sections = conv_unit_sections_in(&listing->debuginfo->data.sections);
	struct conv_unit_header header = { 0 };
	while (listing->sections.info.left - header.end >= CONV_SMALLEST_UNIT) {
		conv_image_load(listing->debuginfo->data.file,
				listing->sections.info.next + header.end, UNIT_START_SIZE);
		if (!conv_unit_header_at(listing->sections, header.end, &header))
			return explain_bad_header(listing, header.offset);
		CONV_TRY(visit_unit(listing, &header));
	}
	return NULL;
}

struct conv_error *conv_units_index(struct conv_debuginfo *debuginfo)
{
	CONV_CLEANUP(listing_deinit) struct listing listing = { .debuginfo = debuginfo };
	CONV_TRY(list_units(&listing));
	CONV_TRY(add_address_table(&listing));
	conv_vector_sort(&debuginfo->unit_ranges, conv_compare_spans);
	/* llvm-profgen and the symbolizer inside it settle overlaps in these two ways. */
	if (!conv_spans_map_lowest(&debuginfo->unit_ranges, false, &debuginfo->function_units) ||
	    !conv_spans_map_lowest(&debuginfo->unit_ranges, true, &debuginfo->frame_units))
		return conv_error_no_memory();
	return NULL;
}
