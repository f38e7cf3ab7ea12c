#include "layout/chains.h"

#include <float.h>

#include "base/radix.h"

/* Trying every split of a chain scores about this many arcs at most. */
enum {
	SPLIT_WORK_MAX = 1 << 16
};

/* Below this, a gain is a rounding error. */
static const double least_gain = 1e-9;

enum piece {
	HEAD, /* of the chain that is split */
	TAIL,
	OTHER,
	PIECE_COUNT,
};

/* The first two leave the chain whole. */
static const enum piece arrangements[][PIECE_COUNT] = {
	{ HEAD, TAIL, OTHER }, { OTHER, HEAD, TAIL }, { HEAD, OTHER, TAIL },
	{ OTHER, TAIL, HEAD }, { TAIL, HEAD, OTHER }, { TAIL, OTHER, HEAD },
};

enum {
	WHOLE_ARRANGEMENTS = 2
};

struct chain {
	struct conv_layout_node sum;
	struct conv_indexes nodes; /* none once it has joined another */
	struct conv_indexes inner_arcs;
	struct conv_indexes outer_arcs;
	uint64_t changed_at; /* the number of joins made by then */
};

struct place {
	uint32_t chain;
	uint64_t offset;
};

struct join {
	double gain;
	uint64_t weighed_at; /* the number of joins made by then */
	uint64_t cut;	     /* the size of the head */
	uint32_t split;
	uint32_t other;
	uint32_t arrangement;
};

struct outer_arc {
	uint64_t other_chain;
	uint32_t index;
};

/* The arcs between two chains. */
struct bundle {
	const struct outer_arc *arcs;
	size_t count;
};

struct orderer {
	const struct conv_layout_graph *graph;
	const struct conv_objective *objective;
	struct chain *chains; /* each is numbered like its lowest node */
	struct place *places; /* of the nodes */
	uint64_t joins_made;
	CONV_VECTOR(struct join) heap; /* outdated joins are dropped when they surface */
	CONV_VECTOR(struct outer_arc) outer_arcs;
};

void conv_layout_graph_deinit(struct conv_layout_graph *graph)
{
	conv_vector_deinit(&graph->nodes);
	conv_vector_deinit(&graph->arcs);
}

static void chain_deinit(struct chain *chain)
{
	conv_vector_deinit(&chain->nodes);
	conv_vector_deinit(&chain->inner_arcs);
	conv_vector_deinit(&chain->outer_arcs);
}

static void orderer_deinit(struct orderer *orderer)
{
	for (size_t i = 0; orderer->chains && i < orderer->graph->nodes.count; i++)
		chain_deinit(&orderer->chains[i]);
	free(orderer->chains);
	free(orderer->places);
	conv_vector_deinit(&orderer->heap);
	conv_vector_deinit(&orderer->outer_arcs);
}

/* Ties go to the earlier code, which tends to keep the compiler's order. */
static bool goes_before(const struct join *a, const struct join *b)
{
	if (a->gain != b->gain)
		return a->gain > b->gain;
	return a->split != b->split ? a->split < b->split : a->other < b->other;
}

static bool push_join(struct orderer *orderer, struct join join)
{
	if (!conv_vector_push(&orderer->heap, join))
		return false;
	struct join *heap = orderer->heap.items;
	size_t slot = orderer->heap.count - 1;
	for (; slot > 0 && goes_before(&join, &heap[(slot - 1) / 2]); slot = (slot - 1) / 2)
		heap[slot] = heap[(slot - 1) / 2];
	heap[slot] = join;
	return true;
}

static struct join pop_join(struct orderer *orderer)
{
	struct join *heap = orderer->heap.items;
	struct join best = heap[0];
	size_t count = --orderer->heap.count;
	size_t slot = 0;
	for (size_t child = 1; child < count; slot = child, child = 2 * child + 1) {
		child += child + 1 < count && goes_before(&heap[child + 1], &heap[child]);
		if (!goes_before(&heap[child], &heap[count]))
			break;
		heap[slot] = heap[child];
	}
	heap[slot] = heap[count];
	return best;
}

static enum piece piece_of(const struct join *join, struct place place)
{
	if (place.chain == join->other)
		return OTHER;
	return place.offset < join->cut ? HEAD : TAIL;
}

/* How far the join moves the nodes of each piece. */
static void find_moves(const struct orderer *orderer, const struct join *join, int64_t *moves)
{
	const uint64_t sizes[] = { join->cut, orderer->chains[join->split].sum.size - join->cut,
				   orderer->chains[join->other].sum.size };
	uint64_t start = 0;
	for (size_t i = 0; i < PIECE_COUNT; i++) {
		enum piece piece = arrangements[join->arrangement][i];
		moves[piece] = (int64_t)(start - (piece == TAIL ? join->cut : 0));
		start += sizes[piece];
	}
}

static double gain_of_arc(const struct orderer *orderer, const struct join *join,
			  const int64_t *moves, uint32_t index)
{
	const struct conv_objective *objective = orderer->objective;
	const struct conv_layout_arc *arc = &orderer->graph->arcs.items[index];
	struct place source = orderer->places[arc->source];
	struct place target = orderer->places[arc->target];
	int64_t stretch = moves[piece_of(join, target)] - moves[piece_of(join, source)];
	bool is_inner = source.chain == target.chain;
	if (is_inner && stretch == 0)
		return 0;
	int64_t distance = (int64_t)(target.offset - source.offset - arc->offset);
	double before = is_inner ? objective->score(objective->context, distance) : 0;
	return arc->count * (objective->score(objective->context, distance + stretch) - before);
}

static void try_join(const struct orderer *orderer, struct join join, struct bundle bundle,
		     struct join *best)
{
	const struct conv_objective *objective = orderer->objective;
	const struct chain *split = &orderer->chains[join.split];
	int64_t moves[PIECE_COUNT] = { 0 };
	find_moves(orderer, &join, moves);
	if (objective->keeps_first_node && (join.split == 0 || join.other == 0) &&
	    moves[piece_of(&join, orderer->places[0])] != 0)
		return;
	for (size_t i = 0; i < bundle.count; i++)
		join.gain += gain_of_arc(orderer, &join, moves, bundle.arcs[i].index);
	for (size_t i = 0; join.cut > 0 && i < split->inner_arcs.count; i++)
		join.gain += gain_of_arc(orderer, &join, moves, split->inner_arcs.items[i]);
	if (objective->weigh)
		join.gain = objective->weigh(objective->context, join.gain, split->sum,
					     orderer->chains[join.other].sum);
	if (join.gain > best->gain)
		*best = join;
}

/* Only a cut at the end of an arc lets that arc fall through. */
static void try_splits(const struct orderer *orderer, struct join join, struct bundle bundle,
		       struct join *best)
{
	const struct chain *split = &orderer->chains[join.split];
	size_t outer = split->outer_arcs.count;
	if (outer * (outer + split->inner_arcs.count) > SPLIT_WORK_MAX)
		return;
	for (size_t i = 0; i < bundle.count; i++) {
		const struct conv_layout_arc *arc =
			&orderer->graph->arcs.items[bundle.arcs[i].index];
		struct place source = orderer->places[arc->source];
		join.cut = source.chain == join.split
				   ? source.offset + orderer->graph->nodes.items[arc->source].size
				   : orderer->places[arc->target].offset;
		if (join.cut == 0 || join.cut == split->sum.size)
			continue;
		for (join.arrangement = WHOLE_ARRANGEMENTS;
		     join.arrangement < CONV_ARRAY_COUNT(arrangements); join.arrangement++)
			try_join(orderer, join, bundle, best);
	}
}

/* This and the next few give false if out of memory. */
static bool offer_best_join(struct orderer *orderer, uint32_t low, uint32_t high,
			    struct bundle bundle)
{
	if (orderer->chains[low].nodes.count + orderer->chains[high].nodes.count >
	    orderer->objective->chain_nodes_max)
		return true;
	struct join best = { .gain = least_gain };
	struct join join = { .weighed_at = orderer->joins_made, .split = low, .other = high };
	for (; join.arrangement < WHOLE_ARRANGEMENTS; join.arrangement++)
		try_join(orderer, join, bundle, &best);
	if (orderer->objective->splits_chains) {
		try_splits(orderer, join, bundle, &best);
		join.split = high;
		join.other = low;
		try_splits(orderer, join, bundle, &best);
	}
	return best.gain <= least_gain || push_join(orderer, best);
}

/* With each neighbour whose number is `lowest` or more. */
static bool offer_joins(struct orderer *orderer, uint32_t chain, uint32_t lowest)
{
	orderer->outer_arcs.count = 0;
	conv_vector_for_each(index, &orderer->chains[chain].outer_arcs) {
		const struct conv_layout_arc *arc = &orderer->graph->arcs.items[*index];
		uint32_t other = orderer->places[arc->source].chain;
		if (other == chain)
			other = orderer->places[arc->target].chain;
		if (other >= lowest &&
		    !conv_vector_push(&orderer->outer_arcs, (struct outer_arc){ other, *index }))
			return false;
	}
	if (!conv_vector_sort_by_key(&orderer->outer_arcs))
		return false;
	const struct outer_arc *arcs = orderer->outer_arcs.items;
	for (size_t first = 0, end = 0; first < orderer->outer_arcs.count; first = end) {
		uint32_t other = (uint32_t)arcs[first].other_chain;
		while (end < orderer->outer_arcs.count && arcs[end].other_chain == other)
			end++;
		if (!offer_best_join(orderer, CONV_MIN(chain, other), CONV_MAX(chain, other),
				     (struct bundle){ arcs + first, end - first }))
			return false;
	}
	return true;
}

static bool take_arcs(const struct orderer *orderer, uint32_t number, struct chain *joined)
{
	const struct chain *chain = &orderer->chains[number];
	conv_vector_for_each(index, &chain->inner_arcs) {
		if (!conv_vector_push(&joined->inner_arcs, *index))
			return false;
	}
	conv_vector_for_each(index, &chain->outer_arcs) {
		const struct conv_layout_arc *arc = &orderer->graph->arcs.items[*index];
		bool is_inner =
			orderer->places[arc->source].chain == orderer->places[arc->target].chain;
		/* Both chains list such an arc, and the one that lives on keeps it. */
		if (is_inner && orderer->places[arc->source].chain != number)
			continue;
		if (!conv_vector_push(is_inner ? &joined->inner_arcs : &joined->outer_arcs, *index))
			return false;
	}
	return true;
}

static bool make_join(struct orderer *orderer, const struct join *join)
{
	struct chain *chains = orderer->chains;
	CONV_CLEANUP(chain_deinit) struct chain joined = { .changed_at = ++orderer->joins_made };
	for (size_t i = 0; i < PIECE_COUNT; i++) {
		enum piece piece = arrangements[join->arrangement][i];
		conv_vector_for_each(node,
				     &chains[piece == OTHER ? join->other : join->split].nodes) {
			if (piece_of(join, orderer->places[*node]) == piece &&
			    !conv_vector_push(&joined.nodes, *node))
				return false;
		}
	}
	uint32_t kept = CONV_MIN(join->split, join->other);
	uint32_t gone = CONV_MAX(join->split, join->other);
	conv_vector_for_each(node, &joined.nodes) {
		orderer->places[*node] = (struct place){ kept, joined.sum.size };
		joined.sum.size += orderer->graph->nodes.items[*node].size;
		joined.sum.count += orderer->graph->nodes.items[*node].count;
	}
	if (!take_arcs(orderer, kept, &joined) || !take_arcs(orderer, gone, &joined))
		return false;
	chain_deinit(&chains[kept]);
	chain_deinit(&chains[gone]);
	chains[gone].changed_at = joined.changed_at;
	chains[kept] = joined;
	joined = (struct chain){ 0 };
	return offer_joins(orderer, kept, 0);
}

static bool start_chains(struct orderer *orderer)
{
	const struct conv_layout_graph *graph = orderer->graph;
	struct chain *chains = orderer->chains;
	for (uint32_t i = 0; i < graph->nodes.count; i++) {
		chains[i].sum = graph->nodes.items[i];
		orderer->places[i].chain = i;
		if (!conv_vector_push(&chains[i].nodes, i))
			return false;
	}
	for (uint32_t i = 0; i < graph->arcs.count; i++) {
		const struct conv_layout_arc *arc = &graph->arcs.items[i];
		if (arc->source != arc->target &&
		    (!conv_vector_push(&chains[arc->source].outer_arcs, i) ||
		     !conv_vector_push(&chains[arc->target].outer_arcs, i)))
			return false;
	}
	for (uint32_t i = 0; i < graph->nodes.count; i++) {
		if (!offer_joins(orderer, i, i))
			return false;
	}
	return true;
}

struct ranked_chain {
	double density;
	uint32_t number;
};

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_chain *a = left;
	const struct ranked_chain *b = right;
	return a->density != b->density ? CONV_COMPARE(b->density, a->density)
					: CONV_COMPARE(a->number, b->number);
}

static bool list_nodes(const struct orderer *orderer, struct conv_indexes *order)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct ranked_chain) ranks = { 0 };
	for (uint32_t i = 0; i < orderer->graph->nodes.count; i++) {
		const struct chain *chain = &orderer->chains[i];
		bool leads = i == 0 && orderer->objective->keeps_first_node;
		double density = leads ? DBL_MAX : chain->sum.count / (double)chain->sum.size;
		if (chain->nodes.count > 0 &&
		    !conv_vector_push(&ranks, (struct ranked_chain){ density, i }))
			return false;
	}
	conv_vector_sort(&ranks, compare_ranks);
	conv_vector_for_each(rank, &ranks) {
		conv_vector_for_each(node, &orderer->chains[rank->number].nodes) {
			if (!conv_vector_push(order, *node))
				return false;
		}
	}
	return true;
}

struct conv_error *conv_order_by_chains(const struct conv_layout_graph *graph,
					const struct conv_objective *objective,
					const struct conv_progress *progress,
					struct conv_indexes *order)
{
	CONV_CLEANUP(orderer_deinit) struct orderer orderer = {
		.graph = graph,
		.objective = objective,
		.chains = calloc(graph->nodes.count + 1, sizeof(struct chain)),
		.places = calloc(graph->nodes.count + 1, sizeof(struct place)),
	};
	if (!orderer.chains || !orderer.places || !start_chains(&orderer))
		return conv_error_no_memory();
	while (orderer.heap.count > 0) {
		CONV_TRY(conv_check_cancelled(progress));
		struct join join = pop_join(&orderer);
		bool is_current = orderer.chains[join.split].changed_at <= join.weighed_at &&
				  orderer.chains[join.other].changed_at <= join.weighed_at;
		if (is_current && !make_join(&orderer, &join))
			return conv_error_no_memory();
	}
	return list_nodes(&orderer, order) ? NULL : conv_error_no_memory();
}
