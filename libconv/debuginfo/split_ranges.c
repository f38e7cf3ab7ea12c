/* Range lists of split units. They depend on the skeleton, of which libdw knows nothing here. */
#include "debuginfo/internal.h"

#include <dwarf.h>

#include "debuginfo/leb128.h"

struct list {
	const struct conv_split_unit *split;
	struct conv_cursor entries;
	uint64_t base;
};

static uint64_t read_address(struct list *list)
{
	return conv_cursor_integer(&list->entries, list->split->address_size);
}

static uint64_t read_indexed_address(struct list *list)
{
	struct conv_cursor table = list->split->addresses;
	conv_cursor_take_array(&table, conv_read_leb128(&list->entries, false),
			       list->split->address_size);
	uint64_t link_addr = conv_cursor_integer(&table, list->split->address_size);
	list->entries.overrun |= table.overrun;
	return link_addr;
}

/* These two return false at the end of the list. An entry that sets the base leaves `range`. */
static bool read_pair(struct list *list, struct conv_span *range)
{
	uint64_t start = read_address(list);
	uint64_t end = read_address(list);
	if (start == (list->split->address_size == 4 ? UINT32_MAX : UINT64_MAX)) {
		list->base = end;
		return true;
	}
	range->start = list->base + start;
	range->end = list->base + end;
	return start != 0 || end != 0;
}

static bool read_entry(struct list *list, struct conv_span *range)
{
	uint8_t kind = conv_cursor_u8(&list->entries);
	switch (kind) {
	case DW_RLE_base_addressx:
		list->base = read_indexed_address(list);
		return true;
	case DW_RLE_base_address:
		list->base = read_address(list);
		return true;
	case DW_RLE_offset_pair:
		range->start = list->base + conv_read_leb128(&list->entries, false);
		range->end = list->base + conv_read_leb128(&list->entries, false);
		return true;
	case DW_RLE_startx_endx:
		range->start = read_indexed_address(list);
		range->end = read_indexed_address(list);
		return true;
	case DW_RLE_start_end:
		range->start = read_address(list);
		range->end = read_address(list);
		return true;
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		range->start =
			(kind == DW_RLE_start_length ? read_address : read_indexed_address)(list);
		range->end = range->start + conv_read_leb128(&list->entries, false);
		return true;
	default:
		list->entries.overrun |= kind != DW_RLE_end_of_list;
		return false;
	}
}

/* Overrun if the attribute leads nowhere. */
static struct conv_cursor find_entries(const struct conv_split_unit *split,
				       Dwarf_Attribute *attribute)
{
	if (attribute->form == DW_FORM_sec_offset) {
		/* dwarf_formudata would check it against a section that libdw does not see. */
		struct conv_cursor value =
			conv_cursor_at(split->entries, attribute->valp - split->entries.next);
		uint64_t offset = conv_cursor_integer(&value, split->offset_size);
		return value.overrun ? value : conv_cursor_at(split->range_lists, offset);
	}
	Dwarf_Word index;
	if (attribute->form != DW_FORM_rnglistx || dwarf_formudata(attribute, &index) != 0)
		return (struct conv_cursor){ .overrun = true };
	struct conv_cursor table = split->range_table;
	conv_cursor_take_array(&table, index, split->offset_size);
	uint64_t offset = conv_cursor_integer(&table, split->offset_size);
	return table.overrun ? table : conv_cursor_at(split->range_table, offset);
}

struct conv_error *conv_split_ranges(const struct conv_debuginfo *debuginfo,
				     const struct conv_split_unit *split, Dwarf_Die *die,
				     size_t owner, struct conv_spans *ranges)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(die, DW_AT_ranges, &attribute))
		return conv_die_ranges(debuginfo, die, owner, ranges);
	struct list list = { split, find_entries(split, &attribute), split->base_link_addr };
	for (;;) {
		struct conv_span range = { .owner = owner };
		bool has_more = (split->version < 5 ? read_pair : read_entry)(&list, &range);
		if (list.entries.overrun)
			return conv_dwarf_error(debuginfo, die);
		if (!has_more)
			return NULL;
		CONV_TRY(conv_add_live_range(debuginfo, range, ranges));
	}
}
