/*
 * Orders blocks for the ext-TSP score of Newell and Pupyrev, which rewards jumps that fall through,
 * and a little those that stay near.
 */
#ifndef CONV_LAYOUT_EXT_TSP_H
#define CONV_LAYOUT_EXT_TSP_H

#include "layout/chains.h"

/* The distances in bytes at which a jump stops counting. 0 is for Propeller's default. */
struct conv_jump_reach {
	uint64_t forward;
	uint64_t backward;
};

/* Fills an empty vector. Node 0 is the entry, and stays first. */
struct conv_error *conv_order_blocks(const struct conv_layout_graph *graph,
				     struct conv_jump_reach reach,
				     const struct conv_progress *progress,
				     struct conv_indexes *order);

#endif
