#include "binary/debuginfo/ranges.h"

#include "binary/debuginfo/internal.h"

/* Entries may share lists, so a small file could name a vast number of ranges. */
enum {
	RANGES_ALWAYS_ALLOWED = 1 << 20
};

struct list {
	const struct conv_range_tables *tables;
	struct conv_cursor entries;
	uint64_t base;
};

static uint64_t read_address(struct list *list)
{
	return conv_cursor_integer(&list->entries, list->tables->encoding.address_size);
}

static uint64_t read_indexed_address(struct list *list)
{
	struct conv_cursor table = list->tables->addresses;
	conv_cursor_take_array(&table, conv_read_leb128(&list->entries, false),
			       list->tables->encoding.address_size);
	uint64_t link_addr = conv_cursor_integer(&table, list->tables->encoding.address_size);
	list->entries.overrun |= table.overrun;
	return link_addr;
}

/* With -minimize-addr-in-v5=Expressions, clang writes an indexed address plus a constant. */
static bool read_start(const struct conv_range_tables *tables, Dwarf_Die *die, uint64_t *ret)
{
	Dwarf_Attribute storage;
	Dwarf_Attribute *attribute = dwarf_attr(die, DW_AT_low_pc, &storage);
	if (dwarf_formaddr(attribute, ret) == 0)
		return true;
	Dwarf_Block block;
	if (dwarf_formblock(attribute, &block) != 0)
		return false;
	struct list expression = { tables, conv_cursor_over(block.data, block.length), 0 };
	struct conv_cursor *operations = &expression.entries;
	uint8_t first = conv_cursor_u8(operations);
	if (first != DW_OP_addrx && first != DW_OP_GNU_addr_index)
		return false;
	*ret = read_indexed_address(&expression);
	if (operations->left > 0) {
		if (conv_cursor_u8(operations) != DW_OP_const4u)
			return false;
		*ret = conv_saturating_add(*ret, conv_cursor_u32(operations));
		if (conv_cursor_u8(operations) != DW_OP_plus)
			return false;
	}
	return operations->left == 0 && !operations->overrun;
}

/* The section from the offset that an attribute gives, or else from `usual_offset`. */
static struct conv_cursor from_base(struct conv_cursor section, Dwarf_Attribute *base,
				    uint64_t usual_offset)
{
	Dwarf_Word offset;
	return conv_cursor_at(section, dwarf_formudata(base, &offset) == 0 ? offset : usual_offset);
}

struct conv_cursor conv_unit_addresses(const struct conv_dwarf_data *binary, Dwarf_Die *root)
{
	Dwarf_Attribute attribute;
	Dwarf_Attribute *base =
		conv_standard_or_gnu(root, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute);
	return from_base(conv_dwarf_data_section(binary, ".debug_addr"), base, 0);
}

static uint64_t lists_header_size(struct conv_unit_encoding encoding)
{
	return encoding.offset_size == 8 ? 20 : 12;
}

struct conv_range_tables conv_range_tables_of(const struct conv_dwarf_data *binary, Dwarf_Die *root,
					      struct conv_unit_encoding encoding)
{
	struct conv_range_tables tables = { .encoding = encoding };
	Dwarf_Attribute attribute;
	tables.addresses = conv_unit_addresses(binary, root);
	if (!read_start(&tables, root, &tables.base_link_addr))
		tables.base_link_addr = 0;
	tables.lists = conv_dwarf_data_section(binary, encoding.version < 5 ? ".debug_ranges"
									    : ".debug_rnglists");
	tables.offsets = from_base(
		tables.lists,
		conv_standard_or_gnu(root, DW_AT_rnglists_base, DW_AT_GNU_ranges_base, &attribute),
		encoding.version < 5 ? 0 : lists_header_size(encoding));
	return tables;
}

struct conv_range_tables conv_split_range_tables(const struct conv_dwarf_data *binary,
						 Dwarf_Die *skeleton,
						 const struct conv_debug_sections *sections,
						 struct conv_unit_encoding encoding)
{
	struct conv_range_tables tables = conv_range_tables_of(binary, skeleton, encoding);
	/* gcc before 11 left them in the binary, as all compilers do for DWARF 4. */
	struct conv_cursor own = conv_debug_sections_find(sections, ".debug_rnglists");
	if (encoding.version < 5) {
		tables.lists = tables.offsets;
	} else if (own.left > 0) {
		tables.lists = own;
		tables.offsets = conv_cursor_at(own, lists_header_size(encoding));
	}
	return tables;
}

void conv_allow_ranges_of(struct conv_debuginfo *debuginfo,
			  const struct conv_debug_sections *sections)
{
	static const char *const names[] = { ".debug_info", ".debug_ranges", ".debug_rnglists" };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(names); i++)
		debuginfo->ranges_allowed += conv_debug_sections_find(sections, names[i]).left;
}

static struct conv_error *count_range(struct conv_debuginfo *debuginfo)
{
	if (++debuginfo->ranges_read <= RANGES_ALWAYS_ALLOWED + debuginfo->ranges_allowed)
		return NULL;
	return conv_error_create(CONV_LIMIT,
				 "%s: its debug info names more address ranges than it has bytes, "
				 "which is the limit; copy or build it again",
				 conv_image_path(conv_image_debug_file(debuginfo->image)));
}

/* These two return false at the end of the list. An entry that sets the base leaves `range`. */
static bool read_pair(struct list *list, struct conv_span *range)
{
	uint64_t start = read_address(list);
	uint64_t end = read_address(list);
	if (start == (list->tables->encoding.address_size == 4 ? UINT32_MAX : UINT64_MAX)) {
		list->base = end;
		return true;
	}
	range->start = conv_saturating_add(list->base, start);
	range->end = conv_saturating_add(list->base, end);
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
		/* A base of -1 marks discarded code, and must not wrap round into live code. */
		range->start =
			conv_saturating_add(list->base, conv_read_leb128(&list->entries, false));
		range->end =
			conv_saturating_add(list->base, conv_read_leb128(&list->entries, false));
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
static struct conv_cursor find_entries(const struct conv_range_tables *tables,
				       Dwarf_Attribute *attribute)
{
	size_t size;
	/* dwarf_formudata would check an offset against a section that libdw may not see. */
	if (conv_form_size(attribute->form, tables->encoding, &size) && (size == 4 || size == 8)) {
		struct conv_cursor value = conv_cursor_over(attribute->valp, size);
		return conv_cursor_at(tables->lists, conv_cursor_integer(&value, size));
	}
	Dwarf_Word index;
	if (attribute->form != DW_FORM_rnglistx || dwarf_formudata(attribute, &index) != 0)
		return (struct conv_cursor){ .overrun = true };
	struct conv_cursor table = tables->offsets;
	conv_cursor_take_array(&table, index, tables->encoding.offset_size);
	uint64_t offset = conv_cursor_integer(&table, tables->encoding.offset_size);
	return table.overrun ? table : conv_cursor_at(tables->offsets, offset);
}

/* Linkers move discarded code to address 0, 1 or -1, where there is no code section. */
struct conv_error *conv_add_live_range(const struct conv_debuginfo *debuginfo,
				       struct conv_span range, struct conv_spans *ranges)
{
	if (range.start >= range.end || !conv_image_section_at(debuginfo->image, range.start))
		return NULL;
	return conv_vector_push(ranges, range) ? NULL : conv_error_no_memory();
}

static struct conv_error *add_range(const struct conv_debuginfo *debuginfo, struct conv_span range,
				    struct conv_spans *ranges, uint64_t *discarded_end)
{
	if (range.start < conv_image_code_sections(debuginfo->image)->items[0].link_addr)
		*discarded_end = CONV_MAX(*discarded_end, range.end);
	return conv_add_live_range(debuginfo, range, ranges);
}

/* The end is an address or, since DWARF 4, a size. */
static bool read_single_range(const struct conv_range_tables *tables, Dwarf_Die *die,
			      Dwarf_Attribute *end, struct conv_span *range)
{
	if (!read_start(tables, die, &range->start))
		return false;
	if (dwarf_formaddr(end, &range->end) == 0)
		return true;
	Dwarf_Word size;
	if (dwarf_formudata(end, &size) != 0)
		return false;
	range->end = conv_saturating_add(range->start, size);
	return true;
}

struct conv_error *conv_die_ranges(struct conv_debuginfo *debuginfo,
				   const struct conv_range_tables *tables, Dwarf_Die *die,
				   size_t owner, struct conv_spans *ranges, uint64_t *discarded_end)
{
	*discarded_end = 0;
	Dwarf_Attribute attribute;
	if (dwarf_attr(die, DW_AT_high_pc, &attribute)) {
		struct conv_span range = { .owner = owner };
		if (!read_single_range(tables, die, &attribute, &range))
			return conv_dwarf_error(debuginfo, die, "its addresses cannot be read");
		return add_range(debuginfo, range, ranges, discarded_end);
	}
	if (!dwarf_attr(die, DW_AT_ranges, &attribute))
		return NULL;
	struct list list = { tables, find_entries(tables, &attribute), tables->base_link_addr };
	for (;;) {
		struct conv_span range = { .owner = owner };
		bool has_more =
			(tables->encoding.version < 5 ? read_pair : read_entry)(&list, &range);
		if (list.entries.overrun)
			return conv_dwarf_error(debuginfo, die, "its list of ranges is invalid");
		if (!has_more)
			return NULL;
		CONV_TRY(count_range(debuginfo));
		CONV_TRY(add_range(debuginfo, range, ranges, discarded_end));
	}
}
