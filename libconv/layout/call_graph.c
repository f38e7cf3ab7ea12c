/* The objective and its constants are those of Pupyrev's cache-directed sort, which lld has too. */
#include "layout/call_graph.h"

#include <math.h>

enum {
	STUB_SIZE_MAX = 24,
	CHAIN_FUNCTIONS_MAX = 128,
	/* The model of a cache: so many pages of so many bytes. */
	CACHED_PAGES = 16,
	PAGE_BYTES = 2048,
	/* A loop keeps to its own page, so it counts for little beside a call. */
	RANGES_PER_VISIT = 64,
};

static const double weight_of_misses = 0.25;

uint64_t conv_add_heat(struct conv_linked_functions *functions, const struct conv_runs *runs)
{
	uint64_t outside = 0;
	conv_vector_for_each(run, runs) {
		struct conv_linked_function *part = conv_linked_function_at(functions, run->start);
		conv_accumulate(part ? &functions->all.items[part->whole].heat : &outside,
				run->count);
	}
	return outside;
}

static void warm(struct conv_linked_functions *functions, uint64_t link_addr)
{
	const struct conv_linked_function *part = conv_linked_function_at(functions, link_addr);
	if (part && functions->all.items[part->whole].heat == 0)
		functions->all.items[part->whole].heat = 1;
}

void conv_warm_branch_ends(struct conv_linked_functions *functions, const struct conv_flow *flow)
{
	conv_vector_for_each(branch, &flow->branches) {
		warm(functions, branch->target);
		if (!branch->external)
			warm(functions, branch->source);
	}
}

static bool is_in_stubs(const struct conv_image *image, uint64_t link_addr)
{
	const struct conv_code_section *section = conv_image_section_at(image, link_addr);
	return section && section->holds_stubs;
}

/* The address of its first branch. */
static uint64_t exit_of_stub(const struct conv_image *image, uint64_t start)
{
	const struct conv_code_section *stubs = conv_image_section_at(image, start);
	uint64_t offset = start - stubs->link_addr;
	for (uint64_t end = CONV_MIN(offset + STUB_SIZE_MAX, stubs->size); offset < end;) {
		struct conv_insn insn = conv_insn_decode(
			conv_image_machine(image), stubs->bytes + offset, stubs->size - offset);
		if (insn.kind != CONV_INSN_PLAIN)
			break;
		offset += insn.length;
	}
	return stubs->link_addr + offset;
}

struct conv_error *conv_add_calls_through_stubs(const struct conv_code_map *code,
						const struct conv_counts *counts,
						struct conv_flow *flow)
{
	CONV_AUTO_VECTOR struct conv_table_entries branches = { 0 };
	CONV_AUTO_VECTOR CONV_VECTOR(struct conv_flow_branch) entries = { 0 };
	CONV_CLEANUP(conv_table_deinit) struct conv_table destinations = { 0 }; /* by exit */
	if (!conv_table_sorted(&counts->branches, &branches))
		return conv_error_no_memory();
	conv_vector_for_each(counted, &branches) {
		struct conv_flow_branch branch = { .count = counted->value };
		if (!conv_code_map_link_addr(code, conv_pair_first(counted->key), &branch.source) ||
		    !conv_code_map_link_addr(code, conv_pair_second(counted->key), &branch.target))
			continue;
		bool enters = is_in_stubs(code->image, branch.target);
		if (enters == is_in_stubs(code->image, branch.source))
			continue;
		if (enters ? !conv_vector_push(&entries, branch)
			   : !conv_table_set(&destinations, branch.source, branch.target))
			return conv_error_no_memory();
	}
	conv_vector_for_each(call, &entries) {
		call->target =
			conv_table_get(&destinations, exit_of_stub(code->image, call->target));
		if (call->target != 0 && !conv_vector_push(&flow->branches, *call))
			return conv_error_no_memory();
	}
	return NULL;
}

struct totals {
	double score_apart; /* of a call across all the hot code */
	double visits;
};

static double nearness(double distance)
{
	return 1 / sqrt(sqrt(CONV_MAX(fabs(distance), 1)));
}

static double score_call(const void *context, int64_t distance)
{
	return nearness((double)distance) - ((const struct totals *)context)->score_apart;
}

/* A page has left the cache if none of the last few visits went to it. */
static double misses_of(const struct totals *totals, struct conv_layout_node chain)
{
	double share = chain.count / (double)chain.size * PAGE_BYTES / totals->visits;
	return share >= 1 ? 0 : chain.count * pow(1 - share, CACHED_PAGES);
}

/* Small chains go first, since they part the others least. */
static double weigh_join(const void *context, double gain, struct conv_layout_node a,
			 struct conv_layout_node b)
{
	struct conv_layout_node both = { a.size + b.size, a.count + b.count };
	double saved = misses_of(context, a) + misses_of(context, b) - misses_of(context, both);
	return (gain + weight_of_misses * saved) / (double)CONV_MIN(a.size, b.size);
}

struct builder {
	struct conv_code_map *code;
	const struct conv_linked_functions *functions;
	struct conv_layout_graph graph;
	struct conv_indexes function_of_node;
	struct conv_table node_of_function; /* plus one */
};

static void builder_deinit(struct builder *builder)
{
	conv_layout_graph_deinit(&builder->graph);
	conv_vector_deinit(&builder->function_of_node);
	conv_table_deinit(&builder->node_of_function);
}

static bool add_nodes(struct builder *builder)
{
	for (uint32_t i = 0; i < builder->functions->all.count; i++) {
		const struct conv_linked_function *function = &builder->functions->all.items[i];
		struct conv_layout_node node = { CONV_MAX(function->placed_size, 1),
						 (double)function->heat / RANGES_PER_VISIT };
		if (function->heat > 0 &&
		    (!conv_vector_push(&builder->graph.nodes, node) ||
		     !conv_vector_push(&builder->function_of_node, i) ||
		     !conv_table_set(&builder->node_of_function, i, builder->graph.nodes.count)))
			return false;
	}
	return true;
}

static struct conv_error *add_arc(struct builder *builder, const struct conv_flow_branch *branch)
{
	const struct conv_linked_function *from =
		conv_linked_function_at(builder->functions, branch->source);
	const struct conv_linked_function *to =
		conv_linked_function_at(builder->functions, branch->target);
	if (!from || !to || from->whole == to->whole)
		return NULL;
	uint64_t source = conv_table_get(&builder->node_of_function, from->whole);
	uint64_t target = conv_table_get(&builder->node_of_function, to->whole);
	const struct conv_code_insn *insn;
	CONV_TRY(conv_code_map_insn_over(builder->code, branch->source, &insn));
	if (source == 0 || target == 0 || !insn || insn->decoded.kind == CONV_INSN_RETURN)
		return NULL;

	/* If its blocks are reordered too, this is a guess. */
	struct conv_layout_node *nodes = builder->graph.nodes.items;
	double way_in = (double)(branch->source - from->start) / (double)(from->end - from->start);
	struct conv_layout_arc arc = { (uint32_t)(source - 1), (uint32_t)(target - 1),
				       (uint64_t)(way_in * (double)nodes[source - 1].size),
				       (double)branch->count };
	/* The return visits the caller again. */
	nodes[arc.source].count += arc.count / 2;
	nodes[arc.target].count += arc.count / 2;
	return conv_vector_push(&builder->graph.arcs, arc) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_order_functions(struct conv_code_map *code,
					const struct conv_linked_functions *functions,
					const struct conv_flow *flow,
					const struct conv_progress *progress,
					struct conv_indexes *order)
{
	conv_begin_phase(progress, "ordering functions", conv_image_path(code->image), 0);
	CONV_CLEANUP(builder_deinit) struct builder builder = { .code = code,
								.functions = functions };
	if (!add_nodes(&builder))
		return conv_error_no_memory();
	conv_vector_for_each(branch, &flow->branches) {
		if (!branch->external)
			CONV_TRY(add_arc(&builder, branch));
	}
	struct conv_layout_node all = { 0 };
	conv_vector_for_each(node, &builder.graph.nodes)
		all = (struct conv_layout_node){ all.size + node->size, all.count + node->count };
	const struct totals totals = { nearness((double)all.size), all.count };
	const struct conv_objective objective = { .score = score_call,
						  .weigh = weigh_join,
						  .context = &totals,
						  .chain_nodes_max = CHAIN_FUNCTIONS_MAX };
	CONV_TRY(conv_order_by_chains(&builder.graph, &objective, progress, order));
	conv_vector_for_each(index, order)
		*index = builder.function_of_node.items[*index];
	return NULL;
}
