/* Who calls whom, and the order of functions that follows from it. */
#ifndef CONV_LAYOUT_CALL_GRAPH_H
#define CONV_LAYOUT_CALL_GRAPH_H

#include "layout/chains.h"
#include "layout/functions.h"
#include "profile/build/flow.h"

/* Adds the runs to the heat of their functions, and gives the count of those that are in none. */
uint64_t conv_add_heat(struct conv_linked_functions *functions, const struct conv_runs *runs);

/* A function ran if a branch left or entered it, even one at the end of a stack. */
void conv_warm_branch_ends(struct conv_linked_functions *functions, const struct conv_flow *flow);

/* Adds to `flow` the calls that went through the PLT and stayed in the binary, as a library's do.
 */
struct conv_error *conv_add_calls_through_stubs(const struct conv_code_map *code,
						const struct conv_counts *counts,
						struct conv_flow *flow);

/*
 * Fills an empty vector with the indexes of the whole functions that have heat. Callers come to lie
 * near their callees, and code that is often entered on few pages.
 */
struct conv_error *conv_order_functions(struct conv_code_map *code,
					const struct conv_linked_functions *functions,
					const struct conv_flow *flow,
					const struct conv_progress *progress,
					struct conv_indexes *order);

#endif
