/*
 * Decides ahead of the compiler which calls to inline. Their contexts are kept and marked; all
 * others join their function's own profile. A ThinLTO build could not do that across modules.
 */
#ifndef CONV_PROFILE_CONTEXT_PREINLINE_H
#define CONV_PROFILE_CONTEXT_PREINLINE_H

#include "profile/context/sizes.h"

struct conv_preinline_input {
	const struct conv_context_options *options;
	const struct conv_context_sizes *sizes; /* NULL to take the number of lines */
	uint64_t cold_count;
	uint64_t hottest_count; /* calls are no hotter for being above it */
};

struct conv_error *conv_preinline(struct conv_context_tree *tree,
				  const struct conv_preinline_input *input);

#endif
