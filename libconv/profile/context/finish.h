/* From the counted contexts to the profile that is written. */
#ifndef CONV_PROFILE_CONTEXT_FINISH_H
#define CONV_PROFILE_CONTEXT_FINISH_H

#include "profile/context/sizes.h"

struct conv_context_ending {
	const struct conv_context_options *options;
	const struct conv_context_sizes *sizes; /* filled if conv_contexts_need_sizes */
	struct conv_threshold cold;
	bool trims_cold;
};

bool conv_contexts_need_sizes(const struct conv_context_options *options);

/* Fills the tree's profile, which has no functions yet. */
struct conv_error *conv_finish_contexts(struct conv_context_tree *tree,
					const struct conv_context_ending *ending);

#endif
