/* What is hot and what is cold in a profile, and leaving out the cold. */
#ifndef CONV_PROFILE_TRIM_H
#define CONV_PROFILE_TRIM_H

#include "base/choice.h"
#include "profile/summary.h"

enum {
	CONV_CUTOFF_WHOLE = 1000000,
	CONV_CUTOFF_HOT = 990000,
	CONV_CUTOFF_COLD = 999999
};

/* A line count: given outright, or the least that the hottest lines up to a cutoff have. */
struct conv_threshold {
	struct conv_setting count;
	struct conv_setting cutoff; /* in parts per million */
};

uint64_t conv_threshold_count(struct conv_threshold threshold, uint64_t default_cutoff,
			      const struct conv_profile_summary *summary);

/* Removes the top-level functions whose total is below the threshold. */
struct conv_error *conv_profile_trim(struct conv_profile *profile, struct conv_threshold threshold);

/* Makes a total the sum of the node's line counts and of its inlinees' totals, at every depth. */
void conv_node_recount_total(struct conv_profile_node *node);

/* A line ran at least as often as it made calls. Inlinees and the total are left as they are. */
void conv_node_raise_lines_to_calls(struct conv_profile_node *node);

#endif
