/* Draws the process tree. */
#ifndef CMD_INSPECT_TREE_H
#define CMD_INSPECT_TREE_H

#include "count/overview.h"

/* Without `lists_all`, leaves out the processes that have no samples and no descendant with any. */
struct conv_error *print_process_tree(const struct conv_overview *overview, bool lists_all);

#endif
