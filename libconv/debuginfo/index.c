/* Which unit covers which address, found without reading the units' entries. */
#include "debuginfo/internal.h"

#include <dwarf.h>

struct conv_error *conv_dwarf_error(const struct conv_debuginfo *debuginfo, Dwarf_Die *die)
{
	const Dwarf *dwarf = die ? dwarf_cu_getdwarf(die->cu) : NULL;
	conv_vector_for_each(unit, &debuginfo->units) {
		if (dwarf && unit->split && unit->split->handle.dwarf == dwarf)
			return conv_dwarf_error_in(unit->split->path, die);
	}
	return conv_dwarf_error_in(conv_image_path(conv_image_debug_file(debuginfo->image)), die);
}

/* Linkers move discarded code to address 0, 1 or -1, where there is no code section. */
struct conv_error *conv_add_live_range(const struct conv_debuginfo *debuginfo,
				       struct conv_span range, struct conv_spans *ranges)
{
	if (range.start >= range.end || !conv_image_section_at(debuginfo->image, range.start))
		return NULL;
	return conv_vector_push(ranges, range) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_die_ranges(const struct conv_debuginfo *debuginfo, Dwarf_Die *die,
				   size_t owner, struct conv_spans *ranges)
{
	struct conv_span range = { .owner = owner };
	Dwarf_Addr base;
	ptrdiff_t position = 0;
	while ((position = dwarf_ranges(die, position, &base, &range.start, &range.end)) > 0)
		CONV_TRY(conv_add_live_range(debuginfo, range, ranges));
	return position < 0 ? conv_dwarf_error(debuginfo, die) : NULL;
}

/* Strict DWARF 2 cannot give a unit several ranges, except in .debug_aranges. */
static struct conv_error *add_address_table(struct conv_debuginfo *debuginfo,
					    const struct conv_table *unit_by_offset)
{
	Dwarf_Aranges *table;
	size_t count;
	if (unit_by_offset->count == 0)
		return NULL;
	if (dwarf_getaranges(debuginfo->handle.dwarf, &table, &count) != 0)
		return conv_dwarf_error(debuginfo, NULL);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		if (dwarf_getarangeinfo(dwarf_onearange(table, i), &start, &size, &offset) != 0)
			return conv_dwarf_error(debuginfo, NULL);
		uint64_t position = conv_table_get(unit_by_offset, offset);
		if (position == 0)
			continue;
		struct conv_span range = { start, start + size, position - 1 };
		CONV_TRY(conv_add_live_range(debuginfo, range, &debuginfo->unit_ranges));
	}
	return NULL;
}

static struct conv_error *list_units(struct conv_debuginfo *debuginfo,
				     struct conv_table *old_units_without_ranges)
{
	Dwarf_CU *handle = NULL;
	Dwarf_Half version;
	uint8_t type;
	Dwarf_Die die;
	int status;
	while ((status = dwarf_get_units(debuginfo->handle.dwarf, handle, &handle, &version, &type,
					 &die, NULL)) == 0) {
		if (version < 2 || version > 5)
			return conv_error_create(
				CONV_UNSUPPORTED,
				"%s: has a unit of DWARF version %u; rebuild with -gdwarf-5",
				conv_image_path(debuginfo->image), version);
		/* libdw takes a DWARF 4 skeleton that has children for a split unit. */
		if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_split_compile)
			continue;
		conv_debuginfo_count_visit(debuginfo);
		size_t index = debuginfo->units.count;
		size_t ranges_before = debuginfo->unit_ranges.count;
		if (!conv_vector_push(&debuginfo->units, (struct conv_unit){ .die = die }))
			return conv_error_no_memory();
		CONV_TRY(conv_die_ranges(debuginfo, &die, index, &debuginfo->unit_ranges));
		if (version == 2 && debuginfo->unit_ranges.count == ranges_before &&
		    !conv_table_set(old_units_without_ranges, dwarf_dieoffset(&die), index + 1))
			return conv_error_no_memory();
	}
	return status < 0 ? conv_dwarf_error(debuginfo, NULL) : NULL;
}

struct conv_error *conv_units_index(struct conv_debuginfo *debuginfo)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table old_units_without_ranges = { 0 };
	CONV_TRY(list_units(debuginfo, &old_units_without_ranges));
	CONV_TRY(add_address_table(debuginfo, &old_units_without_ranges));
	conv_vector_sort(&debuginfo->unit_ranges, conv_compare_spans);
	/* llvm-profgen and the symbolizer inside it settle overlaps in these two ways. */
	if (!conv_spans_map_lowest(&debuginfo->unit_ranges, false, &debuginfo->function_units) ||
	    !conv_spans_map_lowest(&debuginfo->unit_ranges, true, &debuginfo->frame_units))
		return conv_error_no_memory();
	return NULL;
}
