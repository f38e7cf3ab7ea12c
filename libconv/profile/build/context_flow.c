#include "profile/build/context_flow.h"

void conv_context_walk_deinit(struct conv_context_walk *walk)
{
	conv_flow_deinit(&walk->flow);
}

/* False if out of memory. The unwinder has checked the counts against the code. */
static bool add_count(struct conv_context_walk *walk, const struct conv_context_count *counted)
{
	uint64_t first = 0;
	uint64_t second;
	bool has_first =
		conv_code_map_link_addr(walk->code, conv_pair_first(counted->key.pair), &first);
	if (!conv_code_map_link_addr(walk->code, conv_pair_second(counted->key.pair), &second))
		return true;
	if (counted->key.kind == CONV_BRANCH) {
		struct conv_flow_branch branch = { first, second, counted->count, !has_first };
		return conv_vector_push(&walk->flow.branches, branch);
	}
	struct conv_run run = { first, second + 1, counted->count };
	return !has_first || first > second || conv_vector_push(&walk->flow.runs, run);
}

struct conv_error *conv_context_walk_next(struct conv_context_walk *walk, bool *found)
{
	const struct conv_context_counts *counts = &walk->listing->counts;
	*found = walk->next < counts->count;
	if (!*found)
		return NULL;
	uint32_t context = counts->items[walk->next].key.context;
	walk->depth = conv_context_chain(&walk->listing->contexts, context, walk->calls);
	walk->flow.runs.count = 0;
	walk->flow.branches.count = 0;
	for (; walk->next < counts->count && counts->items[walk->next].key.context == context;
	     walk->next++) {
		if (!add_count(walk, &counts->items[walk->next]))
			return conv_error_no_memory();
	}
	return NULL;
}

uint64_t conv_context_walk_call(const struct conv_context_walk *walk, size_t index)
{
	uint64_t link_addr;
	return conv_code_map_link_addr(walk->code, walk->calls[index], &link_addr) ? link_addr : 0;
}
