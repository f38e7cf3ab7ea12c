/* The order in which the pre-inliner visits functions: callers first. */
#ifndef CONV_PROFILE_CONTEXT_ORDER_H
#define CONV_PROFILE_CONTEXT_ORDER_H

#include "profile/context/tree.h"

struct conv_function_numbers CONV_VECTOR_OF(uint32_t);

/*
 * Fills an empty vector with the numbers of all the tree's functions. Calls that are not above
 * `cold_count` are ignored, unless that is 0. Within a cycle the hottest calls decide.
 */
struct conv_error *conv_top_down_order(const struct conv_context_tree *tree, uint64_t cold_count,
				       struct conv_function_numbers *order);

#endif
