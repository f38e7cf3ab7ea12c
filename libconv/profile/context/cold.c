#include "profile/context/cold.h"

#include "profile/merge.h"

/* The node that has the innermost `depth` frames of this one. NULL if out of memory. */
static struct conv_tree_node *shorten(struct conv_context_tree *tree,
				      const struct conv_tree_node *node, size_t depth)
{
	struct conv_tree_node *caller = NULL;
	if (depth > 1 && node->caller) {
		caller = shorten(tree, node->caller, depth - 1);
		if (!caller)
			return NULL;
	}
	return conv_tree_enter(tree, caller, node->call_site, node->function);
}

static struct conv_error *merge(struct conv_context_tree *tree,
				const struct conv_tree_samples *cold, size_t depth)
{
	struct conv_profile_node *sum = conv_tree_counts(tree, shorten(tree, cold->node, depth));
	return sum ? conv_node_add_counts(tree->profile, sum, &cold->counts)
		   : conv_error_no_memory();
}

struct conv_error *conv_settle_cold_contexts(struct conv_context_tree *tree,
					     const struct conv_cold_plan *plan)
{
	CONV_AUTO_VECTOR struct conv_tree_nodes nodes = { 0 };
	CONV_AUTO_VECTOR CONV_VECTOR(struct conv_tree_samples *) cold = { 0 };
	if (!conv_tree_by_level(tree, &nodes))
		return conv_error_no_memory();
	conv_vector_for_each(each, &nodes) {
		struct conv_tree_node *node = *each;
		bool is_spared = plan->spares_inlined && !plan->merges && node->caller;
		if (!node->samples || node->samples->counts.total >= plan->hot_count || is_spared)
			continue;
		if (!conv_vector_push(&cold, node->samples))
			return conv_error_no_memory();
		node->samples = NULL;
	}
	if (!plan->merges)
		return NULL;

	conv_vector_for_each(samples, &cold)
		CONV_TRY(merge(tree, *samples, plan->depth));
	conv_vector_for_each(node, &tree->nodes) {
		if (plan->trims && (*node)->samples &&
		    (*node)->samples->counts.total < plan->hot_count)
			(*node)->samples = NULL;
	}
	return NULL;
}
