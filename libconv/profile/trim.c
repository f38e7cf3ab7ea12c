#include "profile/trim.h"

uint64_t conv_threshold_count(struct conv_threshold threshold, uint64_t default_cutoff,
			      const struct conv_profile_summary *summary)
{
	if (threshold.count.is_given)
		return threshold.count.value;
	uint64_t cutoff = conv_setting_or(threshold.cutoff, default_cutoff);
	size_t i = 0;
	while (i + 1 < CONV_CUTOFF_COUNT && summary->cutoffs[i].parts_per_million < cutoff)
		i++;
	return summary->cutoffs[i].least_count;
}

static bool is_below(const struct conv_profile_node *function, const void *least)
{
	return function->total < *(const uint64_t *)least;
}

struct conv_error *conv_profile_trim(struct conv_profile *profile, struct conv_threshold threshold)
{
	struct conv_profile_summary summary;
	CONV_TRY(conv_profile_summarize(profile, &summary));
	uint64_t least = conv_threshold_count(threshold, CONV_CUTOFF_COLD, &summary);
	conv_profile_remove_functions(profile, is_below, &least);
	return NULL;
}

void conv_node_recount_total(struct conv_profile_node *node)
{
	node->total = 0;
	conv_vector_for_each(line, &node->lines)
		conv_accumulate(&node->total, line->count);
	conv_vector_for_each(inlinee, &node->inlinees) {
		conv_node_recount_total(*inlinee);
		conv_accumulate(&node->total, (*inlinee)->total);
	}
}

void conv_node_raise_lines_to_calls(struct conv_profile_node *node)
{
	conv_vector_for_each(line, &node->lines) {
		uint64_t calls = 0;
		conv_vector_for_each(target, &line->targets)
			conv_accumulate(&calls, target->count);
		line->count = CONV_MAX(line->count, calls);
	}
}
