/* What kind of profile was checked, and the flags with which clang applies it. */
#ifndef CMD_CHECK_FLAGS_H
#define CMD_CHECK_FLAGS_H

#include "check/assessment.h"

/* As clang sees it: by the names, or by a flag if they are hashed. */
bool profile_has_unique_names(const struct assessment *assessment);

/* Whether some function of the profile has a unique name in the binary. */
bool binary_shares_unique_names(const struct assessment *assessment);

/* These two append to a list, and give false if out of memory. */
bool list_traits(const struct assessment *assessment, struct text_list *traits);

/* The first flag lives in `storage`, an empty buffer. */
bool list_compiler_flags(const struct assessment *assessment, struct conv_buffer *storage,
			 struct text_list *flags);

#endif
