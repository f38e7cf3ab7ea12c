#include "layout/clusters.h"

#include "base/radix.h"
#include "layout/block_graph.h"

struct finder {
	struct conv_code_map *code;
	const struct conv_flow *flow;
	struct conv_linked_functions *functions;
	const struct conv_cluster_options *options;
	const struct conv_progress *progress;
	struct conv_clusters *clusters;
	struct conv_table seen; /* indexes of functions; a linker may list folded ones twice */
};

void conv_clusters_deinit(struct conv_clusters *clusters)
{
	conv_vector_deinit(&clusters->all);
	conv_vector_deinit(&clusters->ids);
}

static void finder_deinit(struct finder *finder)
{
	conv_table_deinit(&finder->seen);
}

static struct conv_error *add_hot_blocks(struct finder *finder,
					 const struct conv_block_graph *graph, uint64_t *size)
{
	CONV_AUTO_VECTOR struct conv_indexes order = { 0 };
	bool reorders = !finder->options->keeps_order;
	if (reorders)
		CONV_TRY(conv_order_blocks(&graph->layout, finder->options->reach, finder->progress,
					   &order));
	for (size_t i = 0; i < graph->ids.count; i++) {
		size_t node = order.items ? order.items[i] : i;
		*size += graph->layout.nodes.items[node].size;
		if (!conv_vector_push(&finder->clusters->ids, graph->ids.items[node]))
			return conv_error_no_memory();
	}
	return NULL;
}

/* A function's landing pads must share a section, so one that ran keeps the others beside it. */
static struct conv_error *add_cold_blocks(struct finder *finder, struct conv_block_graph *graph,
					  const struct conv_mapped_function *mapped,
					  struct conv_cluster *cluster, uint64_t *size)
{
	bool has_hot_pad = false;
	conv_vector_for_each(block, &mapped->blocks)
		has_hot_pad |=
			block->is_landing_pad && conv_table_get(&graph->node_by_id, block->id);
	conv_vector_for_each(block, &mapped->blocks) {
		if (conv_table_get(&graph->node_by_id, block->id))
			continue;
		if (!finder->options->keeps_cold_blocks &&
		    !(has_hot_pad && block->is_landing_pad)) {
			cluster->has_cold_part = true;
			continue;
		}
		*size += block->end - block->start;
		if (!conv_vector_push(&finder->clusters->ids, block->id) ||
		    !conv_table_set(&graph->node_by_id, block->id, UINT64_MAX))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *add_function(struct finder *finder,
				       const struct conv_mapped_function *mapped)
{
	if (mapped->blocks.count == 0)
		return NULL;
	/* The map keeps functions that the linker discarded, at addresses that hold no code. */
	struct conv_linked_function *function =
		conv_linked_function_at(finder->functions, mapped->blocks.items[0].start);
	if (!function || conv_table_get(&finder->seen, function->whole))
		return NULL;
	conv_vector_for_each(range, &mapped->ranges) {
		const struct conv_mapped_block *first = &mapped->blocks.items[range->first_block];
		struct conv_linked_function *part =
			conv_linked_function_at(finder->functions, first->start);
		if (part && first[range->block_count - 1].end > first->start &&
		    !conv_table_get(&finder->seen, part->whole))
			part->whole = function->whole;
	}

	struct conv_clusters *clusters = finder->clusters;
	struct conv_cluster cluster = { .function = function->whole,
					.first_id = clusters->ids.count };
	CONV_CLEANUP(conv_block_graph_deinit) struct conv_block_graph graph = { 0 };
	CONV_TRY(conv_block_graph_build(&graph, finder->code, finder->flow, mapped));
	if (graph.ids.count > 0) {
		function->placed_size = 0;
		CONV_TRY(add_hot_blocks(finder, &graph, &function->placed_size));
		CONV_TRY(add_cold_blocks(finder, &graph, mapped, &cluster, &function->placed_size));
		cluster.id_count = clusters->ids.count - cluster.first_id;
	}
	return conv_vector_push(&clusters->all, cluster) &&
			       conv_table_set(&finder->seen, cluster.function, 1)
		       ? NULL
		       : conv_error_no_memory();
}

struct conv_error *conv_find_clusters(struct conv_code_map *code, struct conv_flow *flow,
				      struct conv_linked_functions *functions,
				      const struct conv_cluster_options *options,
				      const struct conv_progress *progress,
				      struct conv_clusters *clusters)
{
	CONV_CLEANUP(conv_address_map_deinit) struct conv_address_map map = { 0 };
	CONV_TRY(conv_address_map_open(&map, code->image));
	CONV_TRY(conv_sort_flow_by_arrival(flow));
	CONV_CLEANUP(finder_deinit) struct finder finder = { .code = code,
							     .flow = flow,
							     .functions = functions,
							     .options = options,
							     .progress = progress,
							     .clusters = clusters };
	conv_begin_phase(progress, "ordering blocks", conv_image_path(code->image), map.rest.left);
	while (map.rest.left > 0) {
		size_t left = map.rest.left;
		CONV_TRY(conv_address_map_next(&map));
		CONV_TRY(add_function(&finder, &map.function));
		conv_advance(progress, left - map.rest.left);
	}
	return conv_vector_sort_by_key(&clusters->all) ? NULL : conv_error_no_memory();
}
