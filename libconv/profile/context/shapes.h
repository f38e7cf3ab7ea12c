/* The ways in which a tree of contexts becomes a profile. Each adds to `profile`. */
#ifndef CONV_PROFILE_CONTEXT_SHAPES_H
#define CONV_PROFILE_CONTEXT_SHAPES_H

#include "profile/context/tree.h"

/* Each function's contexts, added up. */
struct conv_error *conv_shape_merged(const struct conv_context_tree *tree,
				     struct conv_profile *profile);

/* Each context on its own, under a name such as "[main:3 @ work]". */
struct conv_error *conv_shape_flat(const struct conv_context_tree *tree,
				   struct conv_profile *profile);

/* Each context as an inlinee of its caller. It changes the tree's counts. */
struct conv_error *conv_shape_nested(struct conv_context_tree *tree, struct conv_profile *profile);

#endif
