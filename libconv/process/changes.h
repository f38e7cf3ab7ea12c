/* Forks, execs, mappings and exits, held until they can be applied in the order of time. */
#ifndef CONV_PROCESS_CHANGES_H
#define CONV_PROCESS_CHANGES_H

#include "process/tree.h"

struct conv_changes CONV_VECTOR_OF(struct conv_change);

/* Takes any event, and ignores those that change nothing. Names and modules go to the tree. */
struct conv_error *conv_changes_add(struct conv_changes *changes, struct conv_tree *tree,
				    const struct conv_event *event);

/* Applies and removes the changes up to `limit`. */
struct conv_error *conv_changes_apply(struct conv_changes *changes, struct conv_tree *tree,
				      struct conv_moment limit);

#define CONV_END_OF_TIME ((struct conv_moment){ UINT64_MAX, UINT64_MAX })

#endif
