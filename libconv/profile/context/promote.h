/* Giving up a context: its counts, and those below it, go to the function's own profile. */
#ifndef CONV_PROFILE_CONTEXT_PROMOTE_H
#define CONV_PROFILE_CONTEXT_PROMOTE_H

#include "profile/context/tree.h"

/*
 * The node has a caller. If its path is repeated below it, what lies there is merged into the node
 * itself and so lost, as in llvm-profgen, unless `has_recursion`. With recursion folded, that is
 * only a head count.
 */
struct conv_error *conv_promote_context(struct conv_context_tree *tree, struct conv_tree_node *node,
					bool has_recursion);

#endif
