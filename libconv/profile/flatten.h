/* Gives a profile without calling contexts the form of one that has them, so that both add up. */
#ifndef CONV_PROFILE_FLATTEN_H
#define CONV_PROFILE_FLATTEN_H

#include "profile/profile.h"

/* Fills an empty profile: "[work]" for each function, and "[work:3 @ step]" for each inlinee. */
struct conv_error *conv_profile_flatten(const struct conv_profile *profile,
					struct conv_profile *flat);

#endif
