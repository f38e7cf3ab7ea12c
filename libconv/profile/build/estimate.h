/* How often code ran and was called, estimated from sampled addresses alone. */
#ifndef CONV_PROFILE_BUILD_ESTIMATE_H
#define CONV_PROFILE_BUILD_ESTIMATE_H

#include "profile/build/flow.h"
#include "profile/profile.h"

/*
 * Fills an empty flow with the blocks and calls of the functions that were hit. `hits` come from
 * conv_place_hits. `edges`, unless it is NULL, gets the jumps between blocks, and a run from the
 * last instruction of each block that falls through to the first of the next.
 */
struct conv_error *conv_estimate_flow(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				      const struct conv_runs *hits, uint64_t mean_period,
				      struct conv_flow *flow, struct conv_flow *edges);

/*
 * No profile format can say that its counts are estimates, which look as large from 50 samples as
 * those of branches do from 200. So the functions' totals, whose last digits mean nothing to the
 * compiler, are rounded up to multiples of a prime. That survives every format, and merging.
 */
void conv_mark_as_estimate(struct conv_profile *profile);

/* About how many samples a marked profile rests on, or 0. `scale` is its sampling period, or 1. */
double conv_samples_of_estimate(const struct conv_profile *profile, uint64_t scale);

#endif
