/* Every tie is broken as in llvm-profgen, since the order decides which contexts are kept. */
#include "profile/context/order.h"

#define FINISHED UINT32_MAX

struct call {
	struct vertex *caller;
	struct vertex *callee;
	uint64_t count;
	size_t rank;	  /* among equally hot calls of a cycle */
	bool is_spanning; /* among the hottest calls that connect a cycle's functions */
};

struct vertex {
	const struct conv_tree_function *function;
	struct call *calls; /* by the callee's name */
	size_t call_count;

	/* For finding cycles, by Tarjan's method: */
	uint32_t visit; /* from 1, or FINISHED */
	uint32_t earliest_reached;
	size_t next_call;

	/* For ordering one cycle: */
	bool is_in_cycle;
	bool is_placed;
	struct vertex *group;
	size_t callers_left;
};

struct vertices CONV_VECTOR_OF(struct vertex *);

struct graph {
	struct vertex *vertices; /* numbered like the functions */
	CONV_VECTOR(struct call) calls;
	uint32_t visits;
	struct vertices by_name;
	struct vertices path;	    /* from where the search began */
	struct vertices unfinished; /* visited, and not yet in the order */
	struct vertices cycle;
	CONV_VECTOR(struct call *) cycle_calls;
	struct vertices placed;
	struct conv_function_numbers *order; /* callees first, until it is reversed */
};

static void graph_deinit(struct graph *graph)
{
	free(graph->vertices);
	conv_vector_deinit(&graph->calls);
	conv_vector_deinit(&graph->by_name);
	conv_vector_deinit(&graph->path);
	conv_vector_deinit(&graph->unfinished);
	conv_vector_deinit(&graph->cycle);
	conv_vector_deinit(&graph->cycle_calls);
	conv_vector_deinit(&graph->placed);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(struct vertex *const *)left)->function->name,
		      (*(struct vertex *const *)right)->function->name);
}

static int compare_ends(const void *left, const void *right)
{
	const struct call *a = left;
	const struct call *b = right;
	if (a->caller != b->caller)
		return CONV_COMPARE(a->caller, b->caller);
	return a->callee == b->callee
		       ? 0
		       : compare_names((const void *)&a->callee, (const void *)&b->callee);
}

/* The functions from here on give false if out of memory. */
static bool list_calls(struct graph *graph, const struct conv_context_tree *tree)
{
	CONV_AUTO_VECTOR struct conv_tree_nodes nodes = { 0 };
	if (!conv_tree_by_level(tree, &nodes))
		return false;
	conv_vector_for_each(each, &nodes) {
		const struct conv_tree_node *node = *each;
		if (!node->caller)
			continue;
		struct call call = { .caller = &graph->vertices[node->caller->function->number],
				     .callee = &graph->vertices[node->function->number] };
		if (node->samples && node->caller->samples)
			call.count = conv_tree_call_count(node);
		if (!conv_vector_push(&graph->calls, call))
			return false;
	}
	conv_vector_sort(&graph->calls, compare_ends);
	return true;
}

/* Adds up the calls between each two functions, and gives the callers those that matter. */
static void join_calls(struct graph *graph, uint64_t cold_count)
{
	struct call *kept = graph->calls.items;
	for (size_t i = 0; i < graph->calls.count;) {
		struct call sum = graph->calls.items[i];
		for (i++; i < graph->calls.count && compare_ends(&graph->calls.items[i], &sum) == 0;
		     i++)
			conv_accumulate(&sum.count, graph->calls.items[i].count);
		if (cold_count > 0 && sum.count <= cold_count)
			continue;
		if (sum.caller->call_count++ == 0)
			sum.caller->calls = kept;
		*kept++ = sum;
	}
}

static int compare_heat(const void *left, const void *right)
{
	const struct call *a = *(struct call *const *)left;
	const struct call *b = *(struct call *const *)right;
	return a->count != b->count ? CONV_COMPARE(b->count, a->count)
				    : CONV_COMPARE(a->rank, b->rank);
}

static struct vertex *group_of(struct vertex *vertex)
{
	while (vertex->group != vertex) {
		vertex->group = vertex->group->group;
		vertex = vertex->group;
	}
	return vertex;
}

static bool mark_spanning_calls(struct graph *graph)
{
	graph->cycle_calls.count = 0;
	conv_vector_for_each(member, &graph->cycle) {
		for (size_t i = 0; i < (*member)->call_count; i++) {
			struct call *call = &(*member)->calls[i];
			call->rank = graph->cycle_calls.count;
			if (call->callee->is_in_cycle &&
			    !conv_vector_push(&graph->cycle_calls, call))
				return false;
		}
	}
	conv_vector_sort(&graph->cycle_calls, compare_heat);
	conv_vector_for_each(each, &graph->cycle_calls) {
		struct call *call = *each;
		call->is_spanning = group_of(call->caller) != group_of(call->callee);
		group_of(call->caller)->group = group_of(call->callee);
		call->callee->callers_left += call->is_spanning;
	}
	return true;
}

static bool place_if_ready(struct graph *graph, struct vertex *vertex)
{
	if (vertex->is_placed || vertex->callers_left > 0)
		return true;
	vertex->is_placed = true;
	return conv_vector_push(&graph->placed, vertex);
}

/* Fills `placed` with the cycle's members, each after those that call it by a spanning call. */
static bool place_cycle(struct graph *graph)
{
	graph->placed.count = 0;
	if (graph->cycle.count == 1)
		return conv_vector_push(&graph->placed, graph->cycle.items[0]);
	if (!mark_spanning_calls(graph))
		return false;
	conv_vector_for_each(call, &graph->cycle_calls) {
		if (!place_if_ready(graph, (*call)->caller))
			return false;
	}
	for (size_t next = 0; next < graph->placed.count; next++) {
		const struct vertex *caller = graph->placed.items[next];
		for (size_t i = 0; i < caller->call_count; i++) {
			const struct call *call = &caller->calls[i];
			call->callee->callers_left -= call->is_spanning;
			if (call->is_spanning && !place_if_ready(graph, call->callee))
				return false;
		}
	}
	return true;
}

static bool finish_cycle(struct graph *graph, const struct vertex *first)
{
	graph->cycle.count = 0;
	for (struct vertex *member = NULL; member != first;) {
		member = graph->unfinished.items[--graph->unfinished.count];
		member->visit = FINISHED;
		member->is_in_cycle = true;
		member->group = member;
		if (!conv_vector_push(&graph->cycle, member))
			return false;
	}
	if (!place_cycle(graph))
		return false;
	for (size_t i = graph->placed.count; i > 0; i--) {
		struct vertex *member = graph->placed.items[i - 1];
		member->is_in_cycle = false;
		if (!conv_vector_push(graph->order, member->function->number))
			return false;
	}
	return true;
}

static bool visit(struct graph *graph, struct vertex *vertex)
{
	vertex->visit = ++graph->visits;
	vertex->earliest_reached = vertex->visit;
	return conv_vector_push(&graph->path, vertex) &&
	       conv_vector_push(&graph->unfinished, vertex);
}

static bool take_step(struct graph *graph)
{
	struct vertex *vertex = *conv_vector_last(&graph->path);
	if (vertex->next_call < vertex->call_count) {
		struct vertex *callee = vertex->calls[vertex->next_call++].callee;
		if (callee->visit == 0)
			return visit(graph, callee);
		vertex->earliest_reached = CONV_MIN(vertex->earliest_reached, callee->visit);
		return true;
	}
	if (--graph->path.count > 0) {
		struct vertex *caller = *conv_vector_last(&graph->path);
		caller->earliest_reached =
			CONV_MIN(caller->earliest_reached, vertex->earliest_reached);
	}
	return vertex->earliest_reached != vertex->visit || finish_cycle(graph, vertex);
}

static bool search(struct graph *graph)
{
	conv_vector_sort(&graph->by_name, compare_names);
	conv_vector_for_each(start, &graph->by_name) {
		if ((*start)->visit == 0 && !visit(graph, *start))
			return false;
		while (graph->path.count > 0) {
			if (!take_step(graph))
				return false;
		}
	}
	return true;
}

struct conv_error *conv_top_down_order(const struct conv_context_tree *tree, uint64_t cold_count,
				       struct conv_function_numbers *order)
{
	CONV_CLEANUP(graph_deinit) struct graph graph = { .order = order };
	graph.vertices = calloc(tree->functions.count + 1, sizeof(*graph.vertices));
	if (!graph.vertices)
		return conv_error_no_memory();
	for (size_t i = 0; i < tree->functions.count; i++) {
		graph.vertices[i].function = tree->functions.items[i];
		if (!conv_vector_push(&graph.by_name, &graph.vertices[i]))
			return conv_error_no_memory();
	}
	if (!list_calls(&graph, tree))
		return conv_error_no_memory();
	join_calls(&graph, cold_count);
	if (!search(&graph))
		return conv_error_no_memory();

	for (size_t i = 0; i < order->count / 2; i++) {
		uint32_t first = order->items[i];
		order->items[i] = order->items[order->count - 1 - i];
		order->items[order->count - 1 - i] = first;
	}
	return NULL;
}
