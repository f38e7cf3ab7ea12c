/*
 * Orders blocks or functions. Each begins as a chain of its own, and the two chains whose joining
 * gains most are joined, for as long as any do. The densest chains then come first.
 */
#ifndef CONV_LAYOUT_CHAINS_H
#define CONV_LAYOUT_CHAINS_H

#include "base/progress.h"
#include "base/vector.h"

/* A node or a chain. */
struct conv_layout_node {
	uint64_t size; /* in bytes, and not 0 */
	double count;
};

/* Control leaves the source `offset` bytes into it, and goes to the start of the target. */
struct conv_layout_arc {
	uint32_t source;
	uint32_t target;
	uint64_t offset;
	double count;
};

struct conv_layout_graph {
	CONV_VECTOR(struct conv_layout_node) nodes;
	CONV_VECTOR(struct conv_layout_arc) arcs;
};

struct conv_indexes CONV_VECTOR_OF(uint32_t);

struct conv_objective {
	/* What one transfer over that many bytes is worth. One between chains is worth 0. */
	double (*score)(const void *context, int64_t distance);
	/* Turns the gain of the arcs into that of joining two chains. May be NULL. */
	double (*weigh)(const void *context, double gain, struct conv_layout_node a,
			struct conv_layout_node b);
	const void *context;
	size_t chain_nodes_max; /* bounds the time */
	bool splits_chains;	/* to put another between the halves, or to swap them */
	bool keeps_first_node;	/* in its place */
};

void conv_layout_graph_deinit(struct conv_layout_graph *graph);

/* Appends the index of every node, in their order. */
struct conv_error *conv_order_by_chains(const struct conv_layout_graph *graph,
					const struct conv_objective *objective,
					const struct conv_progress *progress,
					struct conv_indexes *order);

#endif
