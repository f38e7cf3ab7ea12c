/* How often the blocks of one function ran, and went on to each other. */
#ifndef CONV_LAYOUT_BLOCK_GRAPH_H
#define CONV_LAYOUT_BLOCK_GRAPH_H

#include "layout/address_map.h"
#include "layout/chains.h"
#include "profile/build/flow.h"

/* Zeroed, it is empty. Its nodes are the entry and the blocks that ran, in the present order. */
struct conv_block_graph {
	struct conv_layout_graph layout;
	struct conv_indexes ids;      /* numbered like the nodes */
	struct conv_table node_by_id; /* plus one */
};

void conv_block_graph_deinit(struct conv_block_graph *graph);

/* Readies a flow for the call below. */
struct conv_error *conv_sort_flow_by_arrival(struct conv_flow *flow);

/* Fills an empty graph. It stays empty if no block ran. */
struct conv_error *conv_block_graph_build(struct conv_block_graph *graph,
					  struct conv_code_map *code, const struct conv_flow *flow,
					  const struct conv_mapped_function *function);

#endif
