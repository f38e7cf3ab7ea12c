/*
 * Each edge carries a flow. A round scales the edges of every block towards its samples, and so as
 * to even out what enters and leaves it. The number of rounds is fixed: that bounds the time, and
 * keeps the harm of a missing edge local.
 */
#include "profile/build/balance.h"

/* These were chosen by overlap with exact counts; see docs/speedups.md. */
enum {
	ROUNDS = 200,
	/* A block of this many instructions pulls half as hard as a very long one. */
	HALF_TRUSTED_INSNS = 8,
	/* Too many samples raise a block this much faster than too few lower it. */
	RISE_TO_FALL = 3,
};

static const double strongest_pull = 0.3;

/* What each block starts with, since no flow can be scaled up from 0. */
static const double prior_samples = 0.3;

/* Keeps divisions defined, and flows clear of the slow subnormal numbers. */
static const double least_flow = 1e-12;

struct junction {
	double inflow;
	double outflow;
	double inflow_factor;
	double outflow_factor;
};

static double first_guess(const struct conv_block_estimate *block)
{
	return (block->samples + prior_samples) / (block->insns + 1);
}

static void add_up(const struct conv_graph *graph, const double *flows, struct junction *junctions)
{
	for (size_t i = 0; i < graph->blocks.count; i++)
		junctions[i] = (struct junction){ .inflow = least_flow, .outflow = least_flow };
	for (size_t i = 0; i < graph->edges.count; i++) {
		junctions[graph->edges.items[i].source].outflow += flows[i];
		junctions[graph->edges.items[i].target].inflow += flows[i];
	}
}

/*
 * Bounded, so that a block that stalls is outvoted by its neighbours however long it stalls. It
 * fades where less than one sample is expected, because there the lack of one proves nothing.
 */
static double pull_of_samples(const struct conv_block_estimate *block, double frequency)
{
	double expected = frequency * block->insns;
	double surprise =
		(block->samples - expected) / (block->samples + RISE_TO_FALL * expected + 1);
	double trust = block->insns / (block->insns + HALF_TRUSTED_INSNS);
	return 1 + strongest_pull * trust * surprise;
}

static void adjust(const struct conv_graph *graph, const struct conv_block_estimate *blocks,
		   struct junction *junctions, double *flows)
{
	for (size_t i = 0; i < graph->blocks.count; i++) {
		struct junction *junction = &junctions[i];
		double in = junction->inflow;
		double out = junction->outflow;
		double pull = pull_of_samples(&blocks[i], (in + out) / 2);
		/* Close to the cube root of their ratio. The square root would oscillate. */
		double evening = (2 * in + out) / (in + 2 * out);
		junction->inflow_factor = pull / evening;
		junction->outflow_factor = pull * evening;
	}
	for (size_t i = 0; i < graph->edges.count; i++) {
		const struct conv_edge *edge = &graph->edges.items[i];
		double flow = flows[i] * junctions[edge->source].outflow_factor *
			      junctions[edge->target].inflow_factor;
		flows[i] = CONV_MAX(flow, least_flow);
	}
}

static double first_flow(const struct conv_block_estimate *blocks, struct conv_edge edge)
{
	double source = first_guess(&blocks[edge.source]);
	double target = first_guess(&blocks[edge.target]);
	if (edge.source < CONV_BLOCK_ENTRY)
		return target;
	return edge.target < CONV_BLOCK_ENTRY ? source : CONV_MIN(source, target);
}

struct conv_error *conv_balance(const struct conv_graph *graph, struct conv_block_estimate *blocks,
				double *flows)
{
	CONV_AUTO_FREE struct junction *junctions = calloc(graph->blocks.count, sizeof(*junctions));
	if (!junctions)
		return conv_error_no_memory();

	for (size_t i = 0; i < graph->edges.count; i++)
		flows[i] = first_flow(blocks, graph->edges.items[i]);
	add_up(graph, flows, junctions);
	for (int round = 0; round < ROUNDS; round++) {
		adjust(graph, blocks, junctions, flows);
		add_up(graph, flows, junctions);
	}
	for (size_t i = 0; i < graph->blocks.count; i++)
		blocks[i].frequency = (junctions[i].inflow + junctions[i].outflow) / 2;
	return NULL;
}
