/* How well sampled a profile is, judged from its counts alone. */
#ifndef CONV_ANALYSIS_CHECK_DEPTH_H
#define CONV_ANALYSIS_CHECK_DEPTH_H

#include "profile/profile.h"

/* All grow in step with the length of a recording, and are freed of any evident scale. */
struct conv_depth {
	double counts; /* of all lines */
	/*
	 * The count that all lines would need to be as noisy, in all, as these are. Noise goes with
	 * the root of a count, so this is (sum of counts / sum of their roots) squared.
	 */
	double typical_count;
	double samples; /* roughly, of an estimate from addresses; else 0 */
};

/* Unless it `may_be_scaled`, no scale is looked for. */
struct conv_depth conv_profile_depth(const struct conv_profile *profile, bool may_be_scaled);

/* The percentage of their line counts that two profiles have in the same places. */
double conv_profile_overlap(const struct conv_profile *a, const struct conv_profile *b);

#endif
