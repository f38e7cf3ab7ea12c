/* The readers behind read.h. Each takes a whole file. */
#ifndef CONV_PROFILE_READERS_H
#define CONV_PROFILE_READERS_H

#include "base/cursor.h"
#include "profile/profile.h"

struct conv_profile_file {
	const char *name;
	struct conv_cursor bytes;
	const struct conv_log *log;
};

bool conv_is_text_profile(struct conv_cursor head);
struct conv_error *conv_read_text_profile(const struct conv_profile_file *file,
					  struct conv_profile *profile);

bool conv_is_binary_profile(struct conv_cursor head);
struct conv_error *conv_read_binary_profile(const struct conv_profile_file *file,
					    struct conv_profile *profile);

CONV_MAKES_ERROR static inline struct conv_error *conv_profile_too_deep(const char *name)
{
	return conv_error_create(CONV_LIMIT,
				 "%s: has functions inlined more than %d deep, which no compiler "
				 "does; make the profile again",
				 name, CONV_INLINE_DEPTH_MAX);
}

#endif
