#include "profile/summary.h"

#include "profile/context.h"

static const uint32_t cutoff_shares[CONV_CUTOFF_COUNT] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

static bool add_lines(const struct conv_profile_node *node, struct conv_table *lines_by_count,
		      struct conv_profile_summary *summary)
{
	conv_vector_for_each(line, &node->lines) {
		conv_accumulate(&summary->sum, line->count);
		summary->largest_count = CONV_MAX(summary->largest_count, line->count);
		summary->lines++;
		if (!conv_table_add(lines_by_count, line->count, 1))
			return false;
	}
	conv_vector_for_each(inlinee, &node->inlinees) {
		bool is_copy = (*inlinee)->attributes & CONV_COPIED_INTO_BASE;
		if (!is_copy && !add_lines(*inlinee, lines_by_count, summary))
			return false;
	}
	return true;
}

/* Takes groups of lines with equal counts, hottest first, until each share is reached. */
static void find_cutoffs(const struct conv_table_entries *groups,
			 struct conv_profile_summary *summary)
{
	size_t groups_left = groups->count;
	uint64_t sum = 0;
	struct conv_cutoff cutoff = { 0 };
	for (size_t i = 0; i < CONV_CUTOFF_COUNT; i++) {
		cutoff.parts_per_million = cutoff_shares[i];
		uint64_t goal =
			(uint64_t)((unsigned __int128)summary->sum * cutoff_shares[i] / 1000000);
		while (sum < goal && groups_left > 0) {
			groups_left--;
			const struct conv_table_entry *group = &groups->items[groups_left];
			conv_accumulate(&sum, conv_saturating_multiply(group->key, group->value));
			cutoff.least_count = group->key;
			cutoff.lines += group->value;
		}
		summary->cutoffs[i] = cutoff;
	}
}

static struct conv_error *summarize_functions(const struct conv_profile *profile,
					      struct conv_profile_summary *summary)
{
	*summary = (struct conv_profile_summary){ .functions = profile->functions.count };
	CONV_CLEANUP(conv_table_deinit) struct conv_table lines_by_count = { 0 };
	conv_vector_for_each(function, &profile->functions) {
		summary->largest_head_count =
			CONV_MAX(summary->largest_head_count, (*function)->head_count);
		if (!add_lines(*function, &lines_by_count, summary))
			return conv_error_no_memory();
	}
	CONV_AUTO_VECTOR struct conv_table_entries groups = { 0 };
	if (!conv_table_sorted(&lines_by_count, &groups))
		return conv_error_no_memory();
	find_cutoffs(&groups, summary);
	return NULL;
}

struct conv_error *conv_profile_summarize(const struct conv_profile *profile,
					  struct conv_profile_summary *summary)
{
	if (!profile->context_sensitive)
		return summarize_functions(profile, summary);
	/* Split among its contexts, a hot function would look lukewarm. */
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile merged = { 0 };
	CONV_TRY(conv_profile_without_contexts(profile, &merged));
	return summarize_functions(&merged, summary);
}
