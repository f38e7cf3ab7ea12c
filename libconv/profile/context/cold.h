/* Keeping a profile small: cold contexts lose their callers, or are left out. */
#ifndef CONV_PROFILE_CONTEXT_COLD_H
#define CONV_PROFILE_CONTEXT_COLD_H

#include "profile/context/tree.h"

struct conv_cold_plan {
	uint64_t hot_count; /* a context is cold if its total is below this */
	bool merges;
	size_t depth; /* in frames, the leaf included, of a merged context */
	bool trims;
	bool spares_inlined; /* trims only contexts without callers */
};

struct conv_error *conv_settle_cold_contexts(struct conv_context_tree *tree,
					     const struct conv_cold_plan *plan);

#endif
