#include "profile/context/promote.h"

#include "profile/merge.h"

static struct conv_error *merge_samples(struct conv_context_tree *tree, struct conv_tree_node *from,
					struct conv_tree_node *to)
{
	struct conv_tree_samples *samples = from->samples;
	if (!samples)
		return NULL;
	if (!to->samples) {
		to->samples = samples;
		samples->node = to;
		from->samples = NULL;
		return NULL;
	}
	samples->is_merged = true;
	to->samples->counts.attributes |= samples->counts.attributes & CONV_SHOULD_BE_INLINED;
	return conv_node_add_counts(tree->profile, &to->samples->counts, &samples->counts);
}

/*
 * Moves a node under `caller`, or to the top, merging it with what is there. Under recursion that
 * can add to the very list being walked, so the walk goes by key.
 */
static struct conv_error *move_node(struct conv_context_tree *tree, struct conv_tree_node *node,
				    struct conv_tree_node *caller)
{
	struct conv_tree_node *twin = conv_tree_find(caller, node->call_site, node->function);
	if (!twin) {
		conv_tree_detach(node);
		return conv_tree_attach(caller, node) ? NULL : conv_error_no_memory();
	}
	CONV_TRY(merge_samples(tree, node, twin));
	for (size_t next = 0; next < node->callees.count;) {
		struct conv_tree_node *callee = node->callees.items[next];
		uint64_t key = conv_tree_key(callee->function, callee->call_site);
		CONV_TRY(move_node(tree, callee, twin));
		next = key == UINT64_MAX ? SIZE_MAX : conv_tree_callee_from(node, key + 1);
	}
	node->callees.count = 0;
	if (!caller)
		conv_tree_detach(node);
	return NULL;
}

struct conv_error *conv_promote_context(struct conv_context_tree *tree, struct conv_tree_node *node,
					bool has_recursion)
{
	if (has_recursion)
		conv_tree_detach(node);
	return move_node(tree, node, NULL);
}
