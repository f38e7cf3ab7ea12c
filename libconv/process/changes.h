/* Forks, execs, mappings and exits, held until they can be applied in the order of time. */
#ifndef CONV_PROCESS_CHANGES_H
#define CONV_PROCESS_CHANGES_H

#include "process/tree.h"

struct conv_changes CONV_VECTOR_OF(struct conv_change);

/* Takes any event, and ignores those that change nothing. Names and modules go to the tree. */
struct conv_error *conv_changes_add(struct conv_changes *changes, struct conv_tree *tree,
				    const struct conv_event *event);

/* Applies the changes in the order of time, and frees them. */
struct conv_error *conv_changes_apply(struct conv_changes *changes, struct conv_tree *tree);

#endif
