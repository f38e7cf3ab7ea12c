/* Draws the process tree. */
#ifndef CMD_INSPECT_TREE_H
#define CMD_INSPECT_TREE_H

#include "collect/census.h"

/* Without `lists_all`, leaves out the processes that have no samples and no descendant with any. */
struct conv_error *print_process_tree(const struct conv_census *census, bool lists_all);

#endif
