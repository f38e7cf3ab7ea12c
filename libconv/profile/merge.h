/* Adding up the profiles of different binaries. For one binary, add its counts instead. */
#ifndef CONV_PROFILE_MERGE_H
#define CONV_PROFILE_MERGE_H

#include "profile/profile.h"

/* Functions of one name add up, as in `llvm-profdata merge`. `source_name` is for messages. */
struct conv_error *conv_profile_merge(struct conv_profile *sum, const struct conv_profile *source,
				      const char *source_name);

#endif
