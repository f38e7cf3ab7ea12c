#include "debuginfo/split.h"

#include <dwarf.h>

/* DWARF 5 gave new numbers to the attributes that GNU had made for DWARF 4. NULL if absent. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned name, unsigned gnu_name,
			       Dwarf_Attribute *result)
{
	return dwarf_attr(die, name, result) ? result : dwarf_attr(die, gnu_name, result);
}

const char *conv_skeleton_dwo_name(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	if (!either(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute))
		return NULL;
	const char *name = dwarf_formstring(&attribute);
	return name ? name : "";
}

uint64_t conv_unit_dwo_id(Dwarf_Die *unit)
{
	uint64_t id = 0;
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/* The section from the offset that an attribute of the skeleton gives, or all of it. */
static struct conv_cursor from_base(const struct conv_dwarf_data *binary, const char *section,
				    Dwarf_Attribute *base)
{
	Dwarf_Word offset;
	if (dwarf_formudata(base, &offset) != 0)
		offset = 0;
	return conv_cursor_at(conv_dwarf_data_section(binary, section), offset);
}

static void find_range_lists(struct conv_split_unit *split, const struct conv_dwarf_data *binary,
			     Dwarf_Die *skeleton, const struct conv_debug_sections *sections)
{
	Dwarf_Attribute attribute;
	Dwarf_Attribute *base =
		either(skeleton, DW_AT_rnglists_base, DW_AT_GNU_ranges_base, &attribute);
	if (split->version < 5) {
		split->range_lists = from_base(binary, ".debug_ranges", base);
		return;
	}
	split->range_lists = conv_debug_sections_find(sections, ".debug_rnglists");
	size_t header_size = split->offset_size == 8 ? 20 : 12;
	split->range_table = conv_cursor_at(split->range_lists, header_size);
	if (split->range_lists.left == 0) {
		/* gcc before 11 left them in the binary. */
		split->range_lists = conv_dwarf_data_section(binary, ".debug_rnglists");
		split->range_table = from_base(binary, ".debug_rnglists", base);
	}
}

static struct conv_error *find_root(struct conv_split_unit *split, uint64_t id)
{
	Dwarf_CU *unit = NULL;
	uint8_t type;
	int status;
	while ((status = dwarf_get_units(split->handle.dwarf, unit, &unit, &split->version, &type,
					 &split->root, NULL)) == 0) {
		bool is_split = type == DW_UT_split_compile || type == DW_UT_skeleton;
		if (is_split && split->root.addr && conv_unit_dwo_id(&split->root) == id) {
			dwarf_cu_info(unit, NULL, NULL, NULL, NULL, NULL, &split->address_size,
				      &split->offset_size);
			return NULL;
		}
	}
	if (status < 0)
		return conv_dwarf_error_in(split->path, NULL);
	return conv_error_create(
		CONV_WRONG_BUILD,
		"%s: is stale: its DWO id is not the one in the binary; get the file "
		"from the build that ran",
		split->path);
}

struct conv_error *conv_split_unit_open(struct conv_split_unit *split,
					const struct conv_dwarf_data *binary, Dwarf_Die *skeleton,
					const struct conv_debug_sections *sections,
					const char *path)
{
	Dwarf_Attribute attribute;
	split->path = path;
	split->entries = conv_debug_sections_find(sections, ".debug_info");
	split->abbreviations = conv_debug_sections_find(sections, ".debug_abbrev");
	split->addresses =
		from_base(binary, ".debug_addr",
			  either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute));
	if (dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute),
			   &split->base_link_addr) != 0)
		split->base_link_addr = 0;

	CONV_AUTO_VECTOR struct conv_debug_sections shown = { 0 };
	struct conv_debug_section addresses = { ".debug_addr", split->addresses.next,
						split->addresses.left };
	if (!conv_vector_push(&shown, addresses))
		return conv_error_no_memory();
	conv_vector_for_each(section, sections) {
		if (!conv_vector_push(&shown, *section))
			return conv_error_no_memory();
	}
	CONV_TRY(conv_dwarf_handle_open(&split->handle, &shown, path));
	CONV_TRY(find_root(split, conv_unit_dwo_id(skeleton)));
	find_range_lists(split, binary, skeleton, sections);
	return NULL;
}

void conv_split_unit_deinit(struct conv_split_unit *split)
{
	conv_dwarf_handle_close(&split->handle);
	conv_dwarf_part_deinit(&split->part);
}
