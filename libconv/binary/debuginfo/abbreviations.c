#include "binary/debuginfo/abbreviations.h"

/* DW_FORM_LLVM_addrx_offset, which dwarf.h lacks. */
enum {
	FORM_OFFSET_ADDRESS = 0x2001
};

void conv_abbreviations_deinit(struct conv_abbreviations *table)
{
	conv_vector_deinit(&table->all);
	conv_vector_deinit(&table->varying);
	conv_table_deinit(&table->others);
}

/* This and the next return false if out of memory. */
static bool read_attributes(struct conv_abbreviations *table, uint64_t tag,
			    struct conv_abbreviation *abbreviation)
{
	for (;;) {
		uint64_t name = conv_read_leb128(&table->unread, false);
		uint64_t form = conv_read_leb128(&table->unread, false);
		if (name == 0 && form == 0)
			return true;
		if (form == DW_FORM_implicit_const)
			conv_read_leb128(&table->unread, true);
		table->has_offset_addresses |= form == FORM_OFFSET_ADDRESS;
		if (tag == DW_TAG_subprogram && (name == DW_AT_low_pc || name == DW_AT_ranges))
			abbreviation->is_subprogram_with_code = true;

		size_t size;
		if (conv_form_size(form, table->encoding, &size)) {
			abbreviation->bytes_after += size;
			continue;
		}
		struct conv_varying_form varying = { abbreviation->bytes_after, form };
		if (!conv_vector_push(&table->varying, varying))
			return false;
		abbreviation->varying_count++;
		abbreviation->bytes_after = 0;
	}
}

static bool read_abbreviation(struct conv_abbreviations *table, uint64_t code)
{
	struct conv_abbreviation added = { .first_varying = table->varying.count };
	uint64_t tag = conv_read_leb128(&table->unread, false);
	conv_cursor_u8(&table->unread); /* whether it has children */
	if (!read_attributes(table, tag, &added) || !conv_vector_push(&table->all, added))
		return false;
	if (code != table->all.count || code != table->in_order + 1)
		return conv_table_set(&table->others, code, table->all.count);
	table->in_order++;
	return true;
}

const struct conv_abbreviation *conv_abbreviations_search(struct conv_abbreviations *table,
							  uint64_t code)
{
	uint64_t position = conv_table_get(&table->others, code);
	if (position > 0)
		return &table->all.items[position - 1];
	for (uint64_t next; (next = conv_read_leb128(&table->unread, false)) != 0;) {
		table->out_of_memory = !read_abbreviation(table, next);
		if (table->out_of_memory || table->unread.overrun)
			return NULL;
		if (next == code)
			return conv_vector_last(&table->all);
	}
	return NULL;
}
