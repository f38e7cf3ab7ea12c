/* Where the lines of a function in a profile are to be found in a binary. */
#ifndef CONV_PROFILE_OUTLINE_ALIGNMENT_H
#define CONV_PROFILE_OUTLINE_ALIGNMENT_H

#include "profile/outline/outline.h"

struct conv_aligned_line {
	uint32_t line_offset; /* in the profile */
	int32_t shift;	      /* how much further down the binary has it */
	bool has_code;	      /* there */
};

struct conv_aligned_lines CONV_VECTOR_OF(struct conv_aligned_line);

/*
 * Replaces `lines` by those of `function`, which is of `profile` and has a namesake in `binary`.
 * Another build of the same source loses and gains a few marks, so a shift needs good evidence.
 */
struct conv_error *conv_align(const struct conv_outline_function *function,
			      const struct conv_outline *profile, const struct conv_outline *binary,
			      struct conv_aligned_lines *lines);

#endif
