/* The distribution of a profile's line counts, from which the compiler decides what is hot. */
#ifndef CONV_PROFILE_SUMMARY_H
#define CONV_PROFILE_SUMMARY_H

#include "profile/profile.h"

enum {
	CONV_CUTOFF_COUNT = 16
};

/* The hottest lines that together hold a given share of all counts. */
struct conv_cutoff {
	uint32_t parts_per_million;
	uint64_t least_count;
	uint64_t lines;
};

struct conv_profile_summary {
	uint64_t sum;
	uint64_t largest_count;
	uint64_t largest_head_count;
	uint64_t lines;
	uint64_t functions;
	struct conv_cutoff cutoffs[CONV_CUTOFF_COUNT];
};

struct conv_error *conv_profile_summarize(const struct conv_profile *profile,
					  struct conv_profile_summary *summary);

#endif
