#include "counts/counts.h"

void conv_counts_deinit(struct conv_counts *counts)
{
	conv_table_deinit(&counts->hits);
	conv_table_deinit(&counts->branches);
	conv_table_deinit(&counts->ranges);
	counts->backward_ranges = 0;
}

struct conv_error *conv_counts_merge(struct conv_counts *counts, const struct conv_counts *other)
{
	if (!conv_table_merge(&counts->hits, &other->hits) ||
	    !conv_table_merge(&counts->branches, &other->branches) ||
	    !conv_table_merge(&counts->ranges, &other->ranges))
		return conv_error_no_memory();
	counts->offset_kind = other->offset_kind;
	conv_accumulate(&counts->backward_ranges, other->backward_ranges);
	return NULL;
}
