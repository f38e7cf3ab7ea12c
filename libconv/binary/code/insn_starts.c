#include "binary/code/insn_starts.h"

#include "base/radix.h"

#include "binary/debuginfo/detail.h"

void conv_insn_starts_deinit(struct conv_insn_starts *insn_starts)
{
	conv_vector_deinit(&insn_starts->sampled);
}

int conv_compare_addresses(const void *left, const void *right)
{
	return CONV_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool conv_address_is_at_most(const void *item, const void *link_addr)
{
	return *(const uint64_t *)item <= *(const uint64_t *)link_addr;
}

/* This and the next return false if out of memory. */
static bool add_offset(struct conv_insn_starts *insn_starts, uint32_t offset)
{
	uint64_t link_addr;
	if (offset == CONV_OFFSET_EXTERNAL ||
	    !conv_image_place(insn_starts->image, insn_starts->counts->offset_kind, offset,
			      &link_addr))
		return true;
	return conv_vector_push(&insn_starts->sampled, link_addr);
}

static bool add_keys(struct conv_insn_starts *insn_starts, const struct conv_table *table,
		     bool are_pairs)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(table, &entries))
		return false;
	conv_vector_for_each(entry, &entries) {
		if ((are_pairs && !add_offset(insn_starts, conv_pair_first(entry->key))) ||
		    !add_offset(insn_starts, conv_pair_second(entry->key)))
			return false;
	}
	return true;
}

static struct conv_error *list_sampled(struct conv_insn_starts *insn_starts)
{
	const struct conv_counts *counts = insn_starts->counts;
	if (!add_keys(insn_starts, &counts->hits, false) ||
	    !add_keys(insn_starts, &counts->branches, true) ||
	    !add_keys(insn_starts, &counts->ranges, true))
		return conv_error_no_memory();
	if (!conv_vector_sort_by_key(&insn_starts->sampled))
		return conv_error_no_memory();
	insn_starts->are_listed = true;
	return NULL;
}

struct conv_error *conv_insn_start_after(struct conv_insn_starts *insn_starts, uint64_t link_addr,
					 uint64_t *ret)
{
	if (!insn_starts->are_listed)
		CONV_TRY(list_sampled(insn_starts));
	*ret = UINT64_MAX;
	if (insn_starts->debuginfo)
		CONV_TRY(conv_debuginfo_next_row(insn_starts->debuginfo, link_addr, ret));
	size_t next =
		conv_vector_partition(&insn_starts->sampled, conv_address_is_at_most, &link_addr);
	if (next < insn_starts->sampled.count)
		*ret = CONV_MIN(*ret, insn_starts->sampled.items[next]);
	return NULL;
}
