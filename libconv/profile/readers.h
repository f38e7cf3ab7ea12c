/* The readers behind read.h. Each takes a whole file. */
#ifndef CONV_PROFILE_READERS_H
#define CONV_PROFILE_READERS_H

#include "base/cursor.h"
#include "profile/limits.h"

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

bool conv_is_gcov_profile(struct conv_cursor head);
struct conv_error *conv_read_gcov_profile(const struct conv_profile_file *file,
					  struct conv_profile *profile);

#endif
