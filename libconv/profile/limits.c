#include "profile/limits.h"

#define AGAIN "make the profile again"
#define TRIM "trim its cold parts"

static const struct {
	const char *before;
	int number;
	const char *after;
} messages[] = {
	[CONV_LIMIT_OF_INLINING] = { "has functions inlined more than", CONV_INLINE_DEPTH_MAX,
				     "deep, which no compiler does; " AGAIN },
	[CONV_LIMIT_OF_FRAMES] = { "has a context of more than", CONV_CONTEXT_FRAMES_MAX,
				   "frames; " AGAIN },
	[CONV_LIMIT_OF_NAME] = { "has a name of more than", CONV_PROFILE_NAME_MAX_MIB,
				 "MiB; " AGAIN ", with hashed names if that one is real" },
	[CONV_LIMIT_OF_SIZE] = { "holds more than", CONV_PROFILE_MAX_GIB, "GiB; " TRIM },
	[CONV_LIMIT_OF_INFLATION] = { "its sections inflate to more than", CONV_INFLATION_RATIO_MAX,
				      "times its size; " AGAIN ", without compression" },
	[CONV_LIMIT_OF_CONTEXT_TEXT] = { "its contexts take more than", CONV_CONTEXT_TEXT_MAX_GIB,
					 "GiB as text; trim the cold ones" },
	[CONV_LIMIT_OF_MENTIONS] = { "its names take more than", CONV_MENTIONS_TEXT_MAX_GIB,
				     "GiB as text; " TRIM },
};

struct conv_error *conv_profile_past_limit(const char *file_name, enum conv_profile_limit limit)
{
	return conv_error_create(CONV_LIMIT, "%s: %s %d %-s", file_name, messages[limit].before,
				 messages[limit].number, messages[limit].after);
}
