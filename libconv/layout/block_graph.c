#include "layout/block_graph.h"

#include "base/radix.h"

/* Differences from the block before, which make a long run as cheap as a short one. */
struct block_counts {
	__int128 executions;
	__int128 fall_throughs; /* to the next block */
	bool is_reached;
};

struct builder {
	struct conv_code_map *code;
	const struct conv_flow *flow;
	const struct conv_mapped_function *function;
	struct block_counts *counts; /* one more than there are blocks */
	struct conv_table jumps;     /* the key pairs the indexes of two blocks */
};

void conv_block_graph_deinit(struct conv_block_graph *graph)
{
	conv_layout_graph_deinit(&graph->layout);
	conv_vector_deinit(&graph->ids);
	conv_table_deinit(&graph->node_by_id);
}

static void builder_deinit(struct builder *builder)
{
	free(builder->counts);
	conv_table_deinit(&builder->jumps);
}

static int compare_targets(const void *left, const void *right)
{
	const struct conv_flow_branch *a = left;
	const struct conv_flow_branch *b = right;
	return a->target != b->target ? CONV_COMPARE(a->target, b->target)
				      : CONV_COMPARE(a->source, b->source);
}

struct conv_error *conv_sort_flow_by_arrival(struct conv_flow *flow)
{
	conv_vector_sort(&flow->branches, compare_targets);
	return conv_vector_sort_by_key(&flow->runs) ? NULL : conv_error_no_memory();
}

static bool run_starts_before(const void *item, const void *link_addr)
{
	return ((const struct conv_run *)item)->start < *(const uint64_t *)link_addr;
}

static bool branch_lands_before(const void *item, const void *link_addr)
{
	return ((const struct conv_flow_branch *)item)->target < *(const uint64_t *)link_addr;
}

static bool block_ends_before(const void *item, const void *link_addr)
{
	return ((const struct conv_mapped_block *)item)->end <= *(const uint64_t *)link_addr;
}

/* An empty block is taken to be on the way, since jumping to the cold part and back costs more. */
static bool block_is_passed(const void *item, const void *link_addr)
{
	const struct conv_mapped_block *block = item;
	return block_ends_before(item, link_addr) && block->start < *(const uint64_t *)link_addr;
}

struct stretch {
	const struct conv_mapped_block *blocks;
	size_t first; /* its index in the function */
	size_t count;
	uint64_t start;
	uint64_t end;
};

static struct stretch stretch_of(const struct conv_mapped_function *function,
				 const struct conv_mapped_range *range)
{
	const struct conv_mapped_block *blocks = &function->blocks.items[range->first_block];
	return (struct stretch){ blocks, range->first_block, range->block_count, blocks->start,
				 blocks[range->block_count - 1].end };
}

/* These two take an address within the stretch, and give an index in the function. */
static size_t block_holding(struct stretch stretch, uint64_t link_addr)
{
	return stretch.first + conv_partition(stretch.blocks, stretch.count - 1,
					      sizeof(*stretch.blocks), block_ends_before,
					      &link_addr);
}

static size_t block_entered_at(struct stretch stretch, uint64_t link_addr)
{
	size_t index = conv_partition(stretch.blocks, stretch.count - 1, sizeof(*stretch.blocks),
				      block_is_passed, &link_addr);
	const struct conv_mapped_block *block = &stretch.blocks[index];
	return block->start == block->end && !block->falls_through
		       ? block_holding(stretch, link_addr)
		       : stretch.first + index;
}

static void add_fall_throughs(struct builder *builder, size_t first, size_t last, uint64_t count)
{
	builder->counts[first].fall_throughs += count;
	builder->counts[last].fall_throughs -= count;
}

static void add_runs(struct builder *builder, struct stretch stretch)
{
	const struct conv_runs *runs = &builder->flow->runs;
	for (size_t i = conv_vector_partition(runs, run_starts_before, &stretch.start);
	     i < runs->count && runs->items[i].start < stretch.end; i++) {
		const struct conv_run *run = &runs->items[i];
		size_t first = block_entered_at(stretch, run->start);
		size_t last = block_holding(stretch, run->end - 1);
		builder->counts[first].executions += run->count;
		builder->counts[last + 1].executions -= run->count;
		add_fall_throughs(builder, first, last, run->count);
	}
}

/* Sets `ret` to the block that the branch leaves, or to SIZE_MAX if it is no jump within the
 * function. */
static struct conv_error *find_jumping_block(const struct builder *builder,
					     const struct conv_flow_branch *branch, size_t *ret)
{
	*ret = SIZE_MAX;
	const struct conv_code_insn *insn = NULL;
	if (!branch->external)
		CONV_TRY(conv_code_map_insn_over(builder->code, branch->source, &insn));
	if (!insn || insn->decoded.kind == CONV_INSN_CALL || insn->decoded.kind == CONV_INSN_RETURN)
		return NULL;
	conv_vector_for_each(range, &builder->function->ranges) {
		struct stretch stretch = stretch_of(builder->function, range);
		if (branch->source >= stretch.start && branch->source < stretch.end) {
			*ret = block_holding(stretch, branch->source);
			break;
		}
	}
	return NULL;
}

static struct conv_error *add_branch(struct builder *builder, struct stretch stretch,
				     const struct conv_flow_branch *branch)
{
	const struct conv_mapped_block *blocks = builder->function->blocks.items;
	size_t target = block_entered_at(stretch, branch->target);
	size_t source;
	CONV_TRY(find_jumping_block(builder, branch, &source));
	builder->counts[target].is_reached = true;
	if (source != SIZE_MAX) {
		builder->counts[source].is_reached = true;
		return conv_table_add(&builder->jumps,
				      conv_offset_pair((uint32_t)source, (uint32_t)target),
				      branch->count)
			       ? NULL
			       : conv_error_no_memory();
	}
	/* No range shows a block falling through if it ends in a call. The return does. */
	if (target > stretch.first && !blocks[target].is_landing_pad &&
	    blocks[target - 1].end == branch->target && blocks[target - 1].falls_through)
		add_fall_throughs(builder, target - 1, target, branch->count);
	return NULL;
}

/* This and the next give false if out of memory. */
static bool add_node(struct conv_block_graph *graph, const struct conv_mapped_block *block,
		     double count)
{
	uint64_t clone_of = conv_table_get(&graph->node_by_id, block->id);
	if (clone_of > 0) {
		graph->layout.nodes.items[clone_of - 1].count += count;
		return true;
	}
	struct conv_layout_node node = { CONV_MAX(block->end - block->start, 1), count };
	return conv_vector_push(&graph->layout.nodes, node) &&
	       conv_vector_push(&graph->ids, block->id) &&
	       conv_table_set(&graph->node_by_id, block->id, graph->ids.count);
}

static bool make_graph(struct builder *builder, struct conv_block_graph *graph)
{
	const struct conv_mapped_block *blocks = builder->function->blocks.items;
	struct block_counts sum = { 0 };
	for (uint32_t i = 0; i < builder->function->blocks.count; i++) {
		sum.is_reached = i == 0 || builder->counts[i].is_reached || sum.fall_throughs > 0;
		sum.executions += builder->counts[i].executions;
		sum.fall_throughs += builder->counts[i].fall_throughs;
		if ((sum.is_reached || sum.executions > 0 || sum.fall_throughs > 0) &&
		    !add_node(graph, &blocks[i], (double)sum.executions))
			return false;
		if (sum.fall_throughs > 0 &&
		    !conv_table_add(&builder->jumps, conv_offset_pair(i, i + 1),
				    (uint64_t)CONV_MIN(sum.fall_throughs, UINT64_MAX)))
			return false;
	}
	CONV_AUTO_VECTOR struct conv_table_entries jumps = { 0 };
	if (!conv_table_sorted(&builder->jumps, &jumps))
		return false;
	conv_vector_for_each(jump, &jumps) {
		const struct conv_table *nodes = &graph->node_by_id;
		struct conv_layout_arc arc = {
			.source = (uint32_t)conv_table_get(nodes,
							   blocks[conv_pair_first(jump->key)].id) -
				  1,
			.target = (uint32_t)conv_table_get(nodes,
							   blocks[conv_pair_second(jump->key)].id) -
				  1,
			.count = (double)jump->value,
		};
		arc.offset = graph->layout.nodes.items[arc.source].size;
		if (!conv_vector_push(&graph->layout.arcs, arc))
			return false;
	}
	return true;
}

static bool has_runs(const struct conv_runs *runs, const struct conv_mapped_function *function)
{
	conv_vector_for_each(range, &function->ranges) {
		struct stretch stretch = stretch_of(function, range);
		size_t index = conv_vector_partition(runs, run_starts_before, &stretch.start);
		if (index < runs->count && runs->items[index].start < stretch.end)
			return true;
	}
	return false;
}

struct conv_error *conv_block_graph_build(struct conv_block_graph *graph,
					  struct conv_code_map *code, const struct conv_flow *flow,
					  const struct conv_mapped_function *function)
{
	if (!has_runs(&flow->runs, function))
		return NULL;
	CONV_CLEANUP(builder_deinit) struct builder builder = {
		.code = code,
		.flow = flow,
		.function = function,
		.counts = calloc(function->blocks.count + 1, sizeof(*builder.counts)),
	};
	if (!builder.counts)
		return conv_error_no_memory();
	conv_vector_for_each(range, &function->ranges) {
		struct stretch stretch = stretch_of(function, range);
		add_runs(&builder, stretch);
		for (size_t i = conv_vector_partition(&flow->branches, branch_lands_before,
						      &stretch.start);
		     i < flow->branches.count && flow->branches.items[i].target < stretch.end; i++)
			CONV_TRY(add_branch(&builder, stretch, &flow->branches.items[i]));
	}
	return make_graph(&builder, graph) ? NULL : conv_error_no_memory();
}
