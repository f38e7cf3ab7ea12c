#include "layout/ext_tsp.h"

enum {
	FALL_THROUGH_WEIGHT = 10,
	FORWARD_REACH = 1024,
	BACKWARD_REACH = 680,
	CHAIN_BLOCKS_MAX = 512,
	/* A round of polishing takes the fourth power of this. */
	POLISHED_BLOCKS_MAX = 16,
	POLISHING_ROUNDS_MAX = 32,
};

static double score_jump(const void *context, int64_t distance)
{
	const struct conv_jump_reach *reach = context;
	if (distance == 0)
		return FALL_THROUGH_WEIGHT;
	double used = distance > 0 ? (double)distance / (double)reach->forward
				   : (double)-distance / (double)reach->backward;
	return used < 1 ? 1 - used : 0;
}

struct small_order {
	uint32_t blocks[POLISHED_BLOCKS_MAX];
	double score;
};

static void score_order(const struct conv_layout_graph *graph, const struct conv_jump_reach *reach,
			struct small_order *order)
{
	uint64_t starts[POLISHED_BLOCKS_MAX] = { 0 };
	uint64_t end = 0;
	for (size_t i = 0; i < graph->nodes.count; i++) {
		starts[order->blocks[i]] = end;
		end += graph->nodes.items[order->blocks[i]].size;
	}
	order->score = 0;
	conv_vector_for_each(arc, &graph->arcs) {
		uint64_t distance = starts[arc->target] - starts[arc->source] - arc->offset;
		order->score += arc->count * score_jump(reach, (int64_t)distance);
	}
}

/* The best order that comes of swapping two stretches of blocks that adjoin. */
static struct small_order best_swap(const struct conv_layout_graph *graph,
				    const struct conv_jump_reach *reach,
				    const struct small_order *order)
{
	struct small_order best = *order;
	for (size_t end = 3; end <= graph->nodes.count; end++) {
		for (size_t first = 1; first + 1 < end; first++) {
			struct small_order turned = *order;
			uint32_t *blocks = turned.blocks;
			for (size_t turn = first + 1; turn < end; turn++) {
				uint32_t moved = blocks[first];
				memmove(&blocks[first], &blocks[first + 1],
					(end - first - 1) * sizeof(*blocks));
				blocks[end - 1] = moved;
				score_order(graph, reach, &turned);
				if (turned.score > best.score * (1 + 1e-12))
					best = turned;
			}
		}
	}
	return best;
}

/* Joining chains is greedy. Most functions are small enough to try undoing its choices. */
static void polish(const struct conv_layout_graph *graph, const struct conv_jump_reach *reach,
		   struct conv_indexes *blocks)
{
	struct small_order order = { 0 };
	memcpy(order.blocks, blocks->items, blocks->count * sizeof(*blocks->items));
	score_order(graph, reach, &order);
	for (int round = 0; round < POLISHING_ROUNDS_MAX; round++) {
		struct small_order best = best_swap(graph, reach, &order);
		if (best.score <= order.score)
			break;
		order = best;
	}
	memcpy(blocks->items, order.blocks, blocks->count * sizeof(*blocks->items));
}

struct conv_error *conv_order_blocks(const struct conv_layout_graph *graph,
				     struct conv_jump_reach reach,
				     const struct conv_progress *progress,
				     struct conv_indexes *order)
{
	reach.forward = reach.forward ? reach.forward : FORWARD_REACH;
	reach.backward = reach.backward ? reach.backward : BACKWARD_REACH;
	const struct conv_objective objective = { .score = score_jump,
						  .context = &reach,
						  .chain_nodes_max = CHAIN_BLOCKS_MAX,
						  .splits_chains = true,
						  .keeps_first_node = true };
	CONV_TRY(conv_order_by_chains(graph, &objective, progress, order));
	if (order->count > 2 && order->count <= POLISHED_BLOCKS_MAX)
		polish(graph, &reach, order);
	return NULL;
}
