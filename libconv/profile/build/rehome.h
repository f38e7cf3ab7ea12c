/* Moves counts from where debug info puts them to where clang looks for them (lookup.h). */
#ifndef CONV_PROFILE_BUILD_REHOME_H
#define CONV_PROFILE_BUILD_REHOME_H

#include "binary/debuginfo/debuginfo.h"
#include "profile/profile.h"

/*
 * Counts for which clang has no place stay in the profile, so that `hwpgo check` can weigh them.
 * There is a warning if they are many. A profile of flat contexts may become a plain one.
 */
struct conv_error *conv_rehome_counts(struct conv_profile *profile, const struct conv_image *image,
				      struct conv_debuginfo *debuginfo, const struct conv_log *log);

#endif
