/* The file formats of a profile. A new format is one file and one row in write.c. */
#ifndef CONV_PROFILE_WRITE_H
#define CONV_PROFILE_WRITE_H

#include "base/buffer.h"
#include "profile/profile.h"

struct conv_write_options {
	bool hash_names; /* store MD5 hashes instead of names */
	bool compress;
};

struct conv_profile_format {
	const char *name;
	bool is_text;
	/* Whether it honours the write options and stores the symbol list. */
	bool has_sections;
	/* Appends the whole file. The same profile gives the same bytes. */
	struct conv_error *(*write)(const struct conv_profile *profile,
				    const struct conv_write_options *options,
				    struct conv_buffer *file);
};

extern const struct conv_profile_format conv_text_format;
extern const struct conv_profile_format conv_extbinary_format;
extern const struct conv_profile_format conv_binary_format;
/* Takes only a profile that was built for gcc. */
extern const struct conv_profile_format conv_gcc_format;

/* Ends in NULL. The first is the default. */
extern const struct conv_profile_format *const conv_profile_formats[];

/* NULL if there is none of that name. */
const struct conv_profile_format *conv_profile_format_named(const char *name);

/* Fills an empty vector with the functions as files order them: by falling total, then by name. */
struct conv_error *conv_functions_in_file_order(const struct conv_profile *profile,
						struct conv_profile_nodes *functions);

/* Replaces the contents of a vector with a line's targets: by falling count, then by name. */
bool conv_targets_in_file_order(const struct conv_profile_line *line,
				struct conv_call_targets *targets);

#endif
