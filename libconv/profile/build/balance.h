/* Block frequencies that stay near the samples, and with which what enters a block leaves it. */
#ifndef CONV_PROFILE_BUILD_BALANCE_H
#define CONV_PROFILE_BUILD_BALANCE_H

#include "profile/build/graph.h"

/* A block is expected to get `frequency` samples for each of its instructions. */
struct conv_block_estimate {
	double samples;
	double insns; /* 0 if nothing is known of the block */
	double frequency;
};

/*
 * Sets the frequency of each of `blocks`, and of each edge in `flows`. Both are numbered like the
 * graph's, so the first flow is how often the entry was reached from outside.
 */
struct conv_error *conv_balance(const struct conv_graph *graph, struct conv_block_estimate *blocks,
				double *flows);

#endif
