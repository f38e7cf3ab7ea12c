/* What the readers of profiles refuse, so that a small file cannot cost much time or memory. */
#ifndef CONV_PROFILE_LIMITS_H
#define CONV_PROFILE_LIMITS_H

#include "profile/profile.h"

enum {
	CONV_PROFILE_NAME_MAX_MIB = 1,
	CONV_CONTEXT_FRAMES_MAX = 65536,
	/* The file once it is unpacked, and all its sections once they are inflated. */
	CONV_PROFILE_MAX_GIB = 4,
	/* Sections may inflate to this many times the file's size, and this much more. */
	CONV_INFLATION_RATIO_MAX = 256,
	CONV_INFLATION_ALLOWANCE_MIB = 16,
	/* A binary profile refers to names by number, so its text can be far larger than it is. */
	CONV_CONTEXT_TEXT_MAX_GIB = 2,
	CONV_MENTIONS_TEXT_MAX_GIB = 16,
};

enum conv_profile_limit {
	CONV_LIMIT_OF_INLINING,
	CONV_LIMIT_OF_FRAMES,
	CONV_LIMIT_OF_NAME,
	CONV_LIMIT_OF_SIZE,
	CONV_LIMIT_OF_INFLATION,
	CONV_LIMIT_OF_CONTEXT_TEXT,
	CONV_LIMIT_OF_MENTIONS,
};

CONV_MAKES_ERROR struct conv_error *conv_profile_past_limit(const char *file_name,
							    enum conv_profile_limit limit);

static inline struct conv_error *conv_check_name_length(const char *file_name, size_t length)
{
	if (length <= (size_t)CONV_PROFILE_NAME_MAX_MIB << 20)
		return NULL;
	return conv_profile_past_limit(file_name, CONV_LIMIT_OF_NAME);
}

#endif
