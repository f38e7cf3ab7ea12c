#include "profile/build/tail_calls.h"

#include "base/radix.h"

#define NO_STEP SIZE_MAX

/* A transfer that a search took. */
struct step {
	const struct conv_transfer *transfer;
	size_t previous; /* or NO_STEP, for the call */
	size_t jumps;	 /* on the way, with this one */
};

struct search {
	const struct conv_tail_calls *graph;
	size_t first_call; /* the call's transfers are calls[first_call, end_call) */
	size_t end_call;
	uint64_t goal;
	const struct conv_transfer *barred; /* or NULL */
	CONV_VECTOR(struct step) steps;
	struct conv_table reached;
};

void conv_tail_calls_deinit(struct conv_tail_calls *graph)
{
	conv_strings_deinit(&graph->known);
	conv_vector_deinit(&graph->calls);
	conv_vector_deinit(&graph->jumps);
	conv_table_deinit(&graph->jump_targets);
	conv_table_deinit(&graph->answers);
	conv_vector_deinit(&graph->ways);
}

static void search_deinit(struct search *search)
{
	conv_vector_deinit(&search->steps);
	conv_table_deinit(&search->reached);
}

/* Many branches of one instruction can go to one function, and make one transfer. */
static struct conv_error *add_transfer(struct conv_tail_calls *graph, struct conv_transfers *list,
				       struct conv_transfer transfer)
{
	size_t earlier_count = graph->known.all.count;
	if (!conv_strings_intern(&graph->known, (const char *)&transfer, sizeof(transfer)) ||
	    (graph->known.all.count > earlier_count && !conv_vector_push(list, transfer)))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *add_branch(struct conv_tail_calls *graph,
				     const struct conv_flow_branch *branch)
{
	const struct conv_code_insn *insn;
	const struct conv_function_range *from;
	const struct conv_function_range *to;
	CONV_TRY(conv_code_map_insn_over(graph->code, branch->source, &insn));
	CONV_TRY(conv_debuginfo_range_at(graph->debuginfo, branch->source, &from));
	CONV_TRY(conv_debuginfo_range_at(graph->debuginfo, branch->target, &to));
	if (!insn || !from || !to)
		return NULL;
	struct conv_transfer transfer = { branch->source, branch->source, to->function->number };
	enum conv_insn_kind kind = insn->decoded.kind;
	if (kind == CONV_INSN_CALL)
		return add_transfer(graph, &graph->calls, transfer);
	if (from->function == to->function ||
	    (kind != CONV_INSN_DIRECT_JUMP && kind != CONV_INSN_INDIRECT_JUMP))
		return NULL;
	transfer.origin = from->function->number;
	if (!conv_table_set(&graph->jump_targets, transfer.callee, 1))
		return conv_error_no_memory();
	return add_transfer(graph, &graph->jumps, transfer);
}

struct conv_error *conv_tail_calls_add(struct conv_tail_calls *graph, const struct conv_flow *flow)
{
	conv_vector_for_each(branch, &flow->branches) {
		if (!branch->external)
			CONV_TRY(add_branch(graph, branch));
	}
	return NULL;
}

static bool starts_before(const void *item, const void *origin)
{
	return ((const struct conv_transfer *)item)->origin < *(const uint64_t *)origin;
}

static size_t transfers_before(const struct conv_transfers *list, uint64_t origin)
{
	return conv_vector_partition(list, starts_before, &origin);
}

/* False if out of memory. */
static bool take(struct search *search, const struct conv_transfer *transfer, size_t previous)
{
	size_t jumps = previous == NO_STEP ? 0 : search->steps.items[previous].jumps + 1;
	if (transfer == search->barred || jumps > search->graph->longest_way ||
	    conv_table_get(&search->reached, transfer->callee))
		return true;
	return conv_vector_push(&search->steps, (struct step){ transfer, previous, jumps }) &&
	       conv_table_set(&search->reached, transfer->callee, search->steps.count);
}

/* Gives the last step of a shortest way to the goal, or NO_STEP. */
static struct conv_error *find_way(struct search *search, size_t *ret)
{
	const struct conv_transfers *jumps = &search->graph->jumps;
	search->steps.count = 0;
	conv_table_deinit(&search->reached);
	for (size_t i = search->first_call; i < search->end_call; i++) {
		if (!take(search, &search->graph->calls.items[i], NO_STEP))
			return conv_error_no_memory();
	}
	for (size_t next = 0;
	     next < search->steps.count && !conv_table_get(&search->reached, search->goal);
	     next++) {
		uint64_t function = search->steps.items[next].transfer->callee;
		size_t end = transfers_before(jumps, function + 1);
		for (size_t i = transfers_before(jumps, function); i < end; i++) {
			if (!take(search, &jumps->items[i], next))
				return conv_error_no_memory();
		}
	}
	uint64_t position = conv_table_get(&search->reached, search->goal);
	*ret = position > 0 ? position - 1 : NO_STEP;
	return NULL;
}

/* A way is the only one if none of its transfers can be done without. */
static struct conv_error *add_only_way(struct conv_tail_calls *graph, struct search *search)
{
	CONV_AUTO_VECTOR CONV_VECTOR(const struct conv_transfer *) way = { 0 }; /* backwards */
	size_t step;
	CONV_TRY(find_way(search, &step));
	for (; step != NO_STEP; step = search->steps.items[step].previous) {
		if (!conv_vector_push(&way, search->steps.items[step].transfer))
			return conv_error_no_memory();
	}
	size_t jump_count = way.count > 0 ? way.count - 1 : 0;
	for (size_t i = 0; i < way.count && jump_count > 0; i++) {
		search->barred = way.items[i];
		CONV_TRY(find_way(search, &step));
		if (step != NO_STEP)
			jump_count = 0;
	}

	if (!conv_vector_push(&graph->ways, jump_count))
		return conv_error_no_memory();
	for (size_t i = jump_count; i > 0; i--) {
		if (!conv_vector_push(&graph->ways, way.items[i - 1]->link_addr))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_tail_calls_between(struct conv_tail_calls *graph, uint64_t call_link_addr,
					   uint64_t link_addr, struct conv_jumps *jumps)
{
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(graph->debuginfo, link_addr, &range));
	if (!range || !conv_table_get(&graph->jump_targets, range->function->number))
		return NULL;
	if (!graph->is_sorted &&
	    !(conv_vector_sort_by_key(&graph->calls) && conv_vector_sort_by_key(&graph->jumps)))
		return conv_error_no_memory();
	graph->is_sorted = true;

	CONV_CLEANUP(search_deinit) struct search search = {
		.graph = graph,
		.first_call = transfers_before(&graph->calls, call_link_addr),
		.end_call = transfers_before(&graph->calls, call_link_addr + 1),
		.goal = range->function->number,
	};
	if (search.first_call >= search.end_call)
		return NULL;
	uint64_t question = (uint64_t)search.first_call << 32 | search.goal;
	uint64_t position = conv_table_get(&graph->answers, question);
	if (position == 0) {
		position = graph->ways.count + 1;
		CONV_TRY(add_only_way(graph, &search));
		if (!conv_table_set(&graph->answers, question, position))
			return conv_error_no_memory();
	}
	const uint64_t *way = &graph->ways.items[position - 1];
	for (size_t i = 1; i <= way[0]; i++) {
		if (!conv_vector_push(jumps, way[i]))
			return conv_error_no_memory();
	}
	return NULL;
}
