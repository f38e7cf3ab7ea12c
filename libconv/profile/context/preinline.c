#include "profile/context/preinline.h"

#include "profile/context/order.h"
#include "profile/context/promote.h"

enum {
	DEFAULT_HOT_SIZE = 1500,
	DEFAULT_COLD_SIZE = 0,
	DEFAULT_GROWTH_FACTOR = 12,
	DEFAULT_LEAST_BUDGET = 100,
	DEFAULT_LARGEST_BUDGET = 50000,
	HOT_SIZE_SCALE = 100,
	/* The compiler knew more when it chose to inline a call, so it is believed. */
	FAVOUR_FOR_INLINED = 100,
};

struct candidate {
	struct conv_tree_samples *samples;
	uint64_t count;
	uint64_t size;
};

struct samples_list CONV_VECTOR_OF(struct conv_tree_samples *);

struct inliner {
	struct conv_context_tree *tree;
	const struct conv_preinline_input *input;
	struct samples_list *by_function; /* each list level by level, as the tree was at first */
	CONV_VECTOR(struct candidate) heap;
};

static void inliner_deinit(struct inliner *inliner)
{
	for (size_t i = 0; inliner->by_function && i < inliner->tree->functions.count; i++)
		conv_vector_deinit(&inliner->by_function[i]);
	free(inliner->by_function);
	conv_vector_deinit(&inliner->heap);
}

/*
 * Code that was optimized away costs nothing, and comes first.
 * Then the hottest, then the smallest.
 */
static bool comes_later(const struct candidate *a, const struct candidate *b)
{
	if ((a->size == 0) != (b->size == 0))
		return b->size == 0;
	if (a->count != b->count)
		return a->count < b->count;
	if (a->size != b->size)
		return a->size > b->size;
	return a->samples->node->function->guid < b->samples->node->function->guid;
}

static void raise_in_heap(struct candidate *heap, size_t hole, struct candidate candidate)
{
	while (hole > 0 && comes_later(&heap[(hole - 1) / 2], &candidate)) {
		heap[hole] = heap[(hole - 1) / 2];
		hole = (hole - 1) / 2;
	}
	heap[hole] = candidate;
}

/* The hole sinks to the bottom first, so that equals come out as from a C++ priority queue. */
static struct candidate take_first(struct inliner *inliner)
{
	struct candidate *heap = inliner->heap.items;
	struct candidate first = heap[0];
	size_t count = --inliner->heap.count;
	size_t hole = 0;
	for (size_t child = 1; child < count; child = 2 * hole + 1) {
		if (child + 1 < count && !comes_later(&heap[child + 1], &heap[child]))
			child++;
		heap[hole] = heap[child];
		hole = child;
	}
	raise_in_heap(heap, hole, heap[count]);
	return first;
}

static uint64_t size_of(const struct inliner *inliner, const struct conv_tree_node *node)
{
	const struct conv_context_sizes *sizes = inliner->input->sizes;
	return sizes ? conv_context_size(sizes, node) : node->samples->counts.lines.count;
}

static struct conv_error *add_candidates(struct inliner *inliner,
					 const struct conv_tree_node *caller)
{
	conv_vector_for_each(callee, &caller->callees) {
		if (!(*callee)->samples)
			continue;
		struct candidate candidate = { (*callee)->samples, conv_tree_call_count(*callee),
					       size_of(inliner, *callee) };
		if (!conv_vector_push(&inliner->heap, candidate))
			return conv_error_no_memory();
		raise_in_heap(inliner->heap.items, inliner->heap.count - 1, candidate);
	}
	return NULL;
}

/* A callee is worth inlining below this size, which grows with the count of the call. */
static uint64_t size_limit(const struct conv_preinline_input *input,
			   const struct candidate *candidate)
{
	uint64_t cold_size = conv_setting_or(input->options->cold_size, DEFAULT_COLD_SIZE);
	if (candidate->count <= input->cold_count)
		return cold_size;
	double heat = 1;
	if (candidate->count < input->hottest_count)
		heat = (double)(candidate->count - input->cold_count) /
		       (double)(input->hottest_count - input->cold_count);
	double hot_size = (double)conv_setting_or(input->options->hot_size, DEFAULT_HOT_SIZE);
	uint64_t limit = (uint64_t)(hot_size * heat * HOT_SIZE_SCALE + (double)cold_size + 1);
	bool was_inlined = candidate->samples->counts.attributes & CONV_WAS_INLINED;
	return was_inlined ? limit * FAVOUR_FOR_INLINED : limit;
}

static uint64_t budget_for(const struct conv_context_options *options, uint64_t size)
{
	uint64_t budget = conv_saturating_multiply(
		size, conv_setting_or(options->growth_factor, DEFAULT_GROWTH_FACTOR));
	budget = CONV_MIN(budget, conv_setting_or(options->largest_budget, DEFAULT_LARGEST_BUDGET));
	return CONV_MAX(budget, conv_setting_or(options->least_budget, DEFAULT_LEAST_BUDGET));
}

static struct conv_error *inline_into(struct inliner *inliner,
				      const struct conv_tree_function *function)
{
	bool has_recursion = inliner->input->options->longest_recursion.is_given;
	/* Its callers have had their turn, so what they did not inline is the function's own. */
	conv_vector_for_each(each, &inliner->by_function[function->number]) {
		struct conv_tree_samples *samples = *each;
		if (!samples->is_inlined && !samples->is_merged && samples->node->caller)
			CONV_TRY(conv_promote_context(inliner->tree, samples->node, has_recursion));
	}
	if (!function->base || !function->base->samples)
		return NULL;

	uint64_t size = size_of(inliner, function->base);
	uint64_t budget = budget_for(inliner->input->options, size);
	inliner->heap.count = 0;
	CONV_TRY(add_candidates(inliner, function->base));
	while (inliner->heap.count > 0 && size < budget) {
		struct candidate candidate = take_first(inliner);
		if (candidate.size >= size_limit(inliner->input, &candidate))
			continue;
		candidate.samples->is_inlined = true;
		candidate.samples->counts.attributes |= CONV_SHOULD_BE_INLINED;
		size += candidate.size;
		CONV_TRY(add_candidates(inliner, candidate.samples->node));
	}
	return NULL;
}

static struct conv_error *list_samples(struct inliner *inliner)
{
	const struct conv_context_tree *tree = inliner->tree;
	CONV_AUTO_VECTOR struct conv_tree_nodes nodes = { 0 };
	inliner->by_function = calloc(tree->functions.count + 1, sizeof(*inliner->by_function));
	if (!inliner->by_function || !conv_tree_by_level(tree, &nodes))
		return conv_error_no_memory();
	conv_vector_for_each(node, &nodes) {
		struct samples_list *list = &inliner->by_function[(*node)->function->number];
		if ((*node)->samples && !conv_vector_push(list, (*node)->samples))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_preinline(struct conv_context_tree *tree,
				  const struct conv_preinline_input *input)
{
	CONV_CLEANUP(inliner_deinit) struct inliner inliner = { .tree = tree, .input = input };
	CONV_AUTO_VECTOR struct conv_function_numbers order = { 0 };
	CONV_TRY(list_samples(&inliner));
	CONV_TRY(conv_top_down_order(tree, input->cold_count, &order));
	conv_vector_for_each(number, &order)
		CONV_TRY(inline_into(&inliner, tree->functions.items[*number]));

	conv_vector_for_each(node, &tree->nodes) {
		if ((*node)->caller && (*node)->samples && !(*node)->samples->is_inlined)
			(*node)->samples = NULL;
	}
	return NULL;
}
