/* Whether a profile still fits a build. */
#ifndef CONV_PROFILE_OUTLINE_FIT_H
#define CONV_PROFILE_OUTLINE_FIT_H

#include "profile/outline/outline.h"

enum conv_fault {
	CONV_FAULT_NONE,
	CONV_FAULT_MISSING,
	CONV_FAULT_RENAMED,
	CONV_FAULT_SHIFTED,	/* some of its lines are at other offsets */
	CONV_FAULT_CHANGED,	/* most of its lines are gone, or its probes' checksum differs */
	CONV_FAULT_UNREACHABLE, /* clang does not look for it there; see profile/build/lookup.h */
	CONV_FAULT_COUNT,
};

/* Its strings belong to the outlines. */
struct conv_misfit {
	const char
		*name; /* the binary's, if it has the function, since the profile's may be a hash */
	enum conv_fault fault;
	/* The percentage of all line counts that it spoils, with what is inlined into it. */
	double share;
	const char *new_name;
	uint32_t first_shifted_line;
	int32_t shift; /* of that line */
};

/* The line counts of a top-level function and its inlinees. */
struct conv_function_fit {
	uint64_t guid; /* of its new name, if it was renamed */
	double counts;
	double outdated; /* those that another build made miss their place */
};

/* Zeroed, it is empty. */
struct conv_fit {
	CONV_VECTOR(struct conv_misfit) misfits; /* by falling share, none of which is 0 */
	double shares[CONV_FAULT_COUNT];
	double stale; /* their sum */
	CONV_VECTOR(struct conv_function_fit) functions;
	double all_counts;
};

void conv_fit_deinit(struct conv_fit *fit);

/* `outline` is that of `profile`, which has no contexts. */
struct conv_error *conv_measure_fit(const struct conv_profile *profile,
				    const struct conv_outline *outline,
				    const struct conv_outline *binary, struct conv_fit *fit);

/* The counts of the functions that one of the binaries has. */
struct conv_function_fit conv_fit_within(const struct conv_fit *fit,
					 const struct conv_outline *binary);

/* A stable word, for people and programs. */
const char *conv_fault_name(enum conv_fault fault);

#endif
