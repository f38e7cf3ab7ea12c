/* Adding up the profiles of different binaries. For one binary, add its counts instead. */
#ifndef CONV_PROFILE_MERGE_H
#define CONV_PROFILE_MERGE_H

#include "profile/profile.h"

/*
 * Adds the totals and lines of a node, but not its inlinees, to a node whose names `profile` keeps.
 */
struct conv_error *conv_node_add_counts(struct conv_profile *profile, struct conv_profile_node *sum,
					const struct conv_profile_node *source);

/* What keeps `b` from being added to `a`, such as "pseudo probes"; NULL if nothing does. */
const char *conv_profile_kind_difference(const struct conv_profile *a,
					 const struct conv_profile *b);

/*
 * Functions of one name add up, as in `llvm-profdata merge`; if their checksums differ, the hotter
 * is kept. If either has calling contexts, so has the sum. `source_name` is for messages.
 */
struct conv_error *conv_profile_merge(struct conv_profile *sum, const struct conv_profile *source,
				      const char *source_name);

/* Multiplies every count, to bring a profile to the unit of another. */
void conv_profile_scale(struct conv_profile *profile, double factor);

#endif
