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

enum {
	CONV_SHIFTS_MAX = 256
};

struct conv_shift_rules {
	int64_t worth[CONV_MARK_KIND_COUNT]; /* of a mark that is found */
	int64_t cost_of_change;		     /* from one shift to another */
	size_t shift_limit;		     /* how many are tried */
};

struct conv_shifts CONV_VECTOR_OF(int32_t);

/*
 * Replaces `lines` by those of `function`, with the shifts that are worth most in its namesake in
 * `binary`. Its marks are sorted. `hints` are shifts to try beside the near ones, or NULL.
 */
struct conv_error *conv_find_shifts(const struct conv_outline_function *function,
				    const struct conv_outline *binary,
				    const struct conv_shift_rules *rules,
				    const struct conv_shifts *hints,
				    struct conv_aligned_lines *lines);

/*
 * Replaces `lines` by those of `function`, which is of `profile` and has a namesake in `binary`.
 * Another build of the same source loses and gains a few marks, so a shift needs good evidence.
 */
struct conv_error *conv_align(const struct conv_outline_function *function,
			      const struct conv_outline *profile, const struct conv_outline *binary,
			      struct conv_aligned_lines *lines);

#endif
