#include "counts/counts.h"

void conv_counts_deinit(struct conv_counts *counts)
{
	conv_table_deinit(&counts->hits);
	conv_table_deinit(&counts->branches);
	conv_table_deinit(&counts->ranges);
	counts->backward_ranges = 0;
	conv_table_deinit(&counts->relays);
	conv_contexts_deinit(&counts->contexts);
	conv_stacks_deinit(&counts->stacks);
}

uint64_t conv_counts_call_stacks(const struct conv_counts *counts)
{
	uint64_t count = conv_stacks_sample_count(&counts->stacks);
	conv_accumulate(&count, counts->contexts.samples_unwound);
	conv_accumulate(&count, counts->contexts.samples_unreliable);
	return count;
}

struct conv_error *conv_counts_merge(struct conv_counts *counts, const struct conv_counts *other)
{
	if (!conv_table_merge(&counts->hits, &other->hits) ||
	    !conv_table_merge(&counts->branches, &other->branches) ||
	    !conv_table_merge(&counts->ranges, &other->ranges) ||
	    !conv_table_merge(&counts->relays, &other->relays) ||
	    !conv_contexts_merge(&counts->contexts, &other->contexts, 1) ||
	    !conv_stacks_merge(&counts->stacks, &other->stacks))
		return conv_error_no_memory();
	counts->offset_kind = other->offset_kind;
	conv_accumulate(&counts->backward_ranges, other->backward_ranges);
	return NULL;
}
