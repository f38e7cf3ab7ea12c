/* llvm-profgen's measure of whether a profile has enough samples. */
#ifndef CONV_PROFILE_DENSITY_H
#define CONV_PROFILE_DENSITY_H

#include "profile/profile.h"

/*
 * A function's density is its mean line count. The profile's is the least among its densest
 * functions that together hold `cutoff` parts per million of all counts.
 */
struct conv_error *conv_profile_density(const struct conv_profile *profile, uint64_t cutoff,
					double *density);

#endif
