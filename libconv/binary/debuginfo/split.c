#include "binary/debuginfo/split.h"

#include "binary/debuginfo/internal.h"

Dwarf_Attribute *conv_standard_or_gnu(Dwarf_Die *die, unsigned name, unsigned gnu_name,
				      Dwarf_Attribute *result)
{
	return dwarf_attr(die, name, result) ? result : dwarf_attr(die, gnu_name, result);
}

const char *conv_skeleton_dwo_name(const struct conv_debuginfo *debuginfo, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	if (!conv_standard_or_gnu(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute))
		return NULL;
	const char *name = conv_attribute_text(debuginfo, &attribute);
	return name ? name : "";
}

uint64_t conv_unit_dwo_id(Dwarf_Die *unit)
{
	uint64_t id = 0;
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/* libdw is shown the unit's own part of .debug_addr, since the unit does not say where that is. */
static struct conv_error *open_handle(struct conv_split_unit *split,
				      const struct conv_debug_sections *sections,
				      struct conv_cursor addresses)
{
	CONV_AUTO_VECTOR struct conv_debug_sections shown = { 0 };
	struct conv_debug_section added = { ".debug_addr", addresses.next, addresses.left };
	if (!conv_vector_push(&shown, added))
		return conv_error_no_memory();
	conv_vector_for_each(section, sections) {
		if (!conv_vector_push(&shown, *section))
			return conv_error_no_memory();
	}
	return conv_dwarf_handle_open(&split->handle, &shown, split->path);
}

static struct conv_error *find_root(struct conv_split_unit *split, uint64_t id,
				    struct conv_unit_encoding *ret)
{
	struct conv_unit_header header = { 0 };
	while (split->sections.info.left - header.end >= CONV_SMALLEST_UNIT) {
		if (!conv_unit_header_at(split->sections, header.end, &header))
			return conv_dwarf_error_at(split->path, header.offset, CONV_BAD_HEADER);
		if (!conv_unit_may_hold_code(&header))
			continue;
		CONV_TRY(conv_dwarf_handle_root(&split->handle, &header, &split->root));
		if (!conv_dwarf_read_abbreviation(&split->root, 0))
			return conv_error_no_memory();
		if (dwarf_tag(&split->root) == DW_TAG_invalid)
			return conv_dwarf_error_at(split->path, header.first_entry,
						   CONV_ENTRY_MISFITS);
		*ret = header.encoding;
		if (conv_unit_dwo_id(&split->root) == id)
			return NULL;
	}
	return conv_error_create(
		CONV_WRONG_BUILD,
		"%s: is stale: its DWO id is not the one in the binary; get the file "
		"from the build that ran",
		split->path);
}

struct conv_error *conv_split_unit_open(struct conv_split_unit *split,
					struct conv_debuginfo *debuginfo, Dwarf_Die *skeleton,
					const struct conv_debug_sections *sections,
					const char *path)
{
	const struct conv_dwarf_data *binary = &debuginfo->data;
	split->path = path;
	split->sections = conv_unit_sections_in(sections);
	struct conv_unit_encoding encoding = { 0 };
	CONV_TRY(open_handle(split, sections, conv_unit_addresses(binary, skeleton)));
	CONV_TRY(find_root(split, conv_unit_dwo_id(skeleton), &encoding));
	split->range_tables = conv_split_range_tables(binary, skeleton, sections, encoding);
	conv_allow_ranges_of(debuginfo, sections);
	return NULL;
}

void conv_split_unit_deinit(struct conv_split_unit *split)
{
	conv_dwarf_handle_close(&split->handle);
	conv_dwarf_part_deinit(&split->part);
}
