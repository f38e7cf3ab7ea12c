/* The control-flow graph of one stretch of a function, as far as its instructions show it. */
#ifndef CONV_PROFILE_BUILD_GRAPH_H
#define CONV_PROFILE_BUILD_GRAPH_H

#include "binary/code/code.h"

/* Instructions that run equally often. Calls do not end a block. */
struct conv_block {
	size_t first_insn; /* index into the graph's instructions */
	size_t insn_count;
	bool is_reached; /* by some edge; padding is not */
};

/* Two blocks without instructions come first, and make every path part of a cycle. */
enum {
	CONV_BLOCK_OUTSIDE, /* precedes the entry and follows the exits */
	CONV_BLOCK_SWITCH,  /* follows indirect jumps and precedes their likely targets */
	CONV_BLOCK_ENTRY,
};

struct conv_edge {
	size_t source;
	size_t target;
};

/* A zeroed graph is empty. */
struct conv_graph {
	struct conv_code_insns insns;
	CONV_VECTOR(struct conv_block) blocks; /* by address */
	CONV_VECTOR(struct conv_edge) edges;   /* the first leads from outside to the entry */
};

void conv_graph_deinit(struct conv_graph *graph);

/* Fills an empty graph from the code in [start, end). It stays empty if there is none. */
struct conv_error *conv_graph_build(struct conv_graph *graph, struct conv_code_map *code,
				    uint64_t start, uint64_t end);

#endif
