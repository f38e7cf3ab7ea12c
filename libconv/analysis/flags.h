/* What kind of profile was checked, and the flags with which clang applies it. */
#ifndef CONV_ANALYSIS_FLAGS_H
#define CONV_ANALYSIS_FLAGS_H

#include "analysis/assessment.h"

/* As clang sees it: by the names, or by a flag if they are hashed. */
bool conv_profile_has_unique_names(const struct conv_assessment *assessment);

/* Whether some function of the profile has a unique name in the binary. */
bool conv_binary_shares_unique_names(const struct conv_assessment *assessment);

/* These two append to a list, and give false if out of memory. */
bool conv_list_traits(const struct conv_assessment *assessment, struct conv_texts *traits);

/* The first flag lives in `storage`, an empty buffer. */
bool conv_list_compiler_flags(const struct conv_assessment *assessment, struct conv_buffer *storage,
			      struct conv_texts *flags);

#endif
