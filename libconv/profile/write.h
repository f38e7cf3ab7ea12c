/* The file formats of a profile. */
#ifndef CONV_PROFILE_WRITE_H
#define CONV_PROFILE_WRITE_H

#include "base/buffer.h"
#include "profile/profile.h"

struct conv_write_options {
	bool hash_names; /* store MD5 hashes instead of names */
	bool compress;
};

/* Appends the whole file. The same profile gives the same bytes. */
typedef struct conv_error *conv_profile_writer(const struct conv_profile *profile,
					       const struct conv_write_options *options,
					       struct conv_buffer *file);

conv_profile_writer conv_write_text;
conv_profile_writer conv_write_extbinary;
conv_profile_writer conv_write_binary;
conv_profile_writer conv_write_gcov; /* takes only a profile that was built for gcc */

/* Fills an empty vector with the functions as files order them: by falling total, then by name. */
struct conv_error *conv_functions_in_file_order(const struct conv_profile *profile,
						struct conv_profile_nodes *functions);

/* Replaces the contents of a vector with a line's targets: by falling count, then by name. */
bool conv_targets_in_file_order(const struct conv_profile_line *line,
				struct conv_call_targets *targets);

#endif
