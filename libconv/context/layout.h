/* The ways in which a tree of contexts becomes a profile. Each adds to `profile`. */
#ifndef CONV_CONTEXT_LAYOUT_H
#define CONV_CONTEXT_LAYOUT_H

#include "context/tree.h"

/* Each function's contexts, added up. */
struct conv_error *conv_lay_out_merged(const struct conv_context_tree *tree,
				       struct conv_profile *profile);

/* Each context on its own, under a name such as "[main:3 @ work]". */
struct conv_error *conv_lay_out_flat(const struct conv_context_tree *tree,
				     struct conv_profile *profile);

/* Each context as an inlinee of its caller. It changes the tree's counts. */
struct conv_error *conv_lay_out_nested(struct conv_context_tree *tree,
				       struct conv_profile *profile);

#endif
