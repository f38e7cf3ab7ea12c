#include "profile/context/shapes.h"

#include "profile/context.h"
#include "profile/merge.h"

struct conv_error *conv_shape_merged(const struct conv_context_tree *tree,
				     struct conv_profile *profile)
{
	conv_vector_for_each(node, &tree->nodes) {
		if (!(*node)->samples)
			continue;
		struct conv_profile_node *sum =
			conv_profile_function(profile, (*node)->function->name);
		if (!sum)
			return conv_error_no_memory();
		CONV_TRY(conv_node_add_counts(profile, sum, &(*node)->samples->counts));
	}
	return NULL;
}

static void format_context(struct conv_buffer *text, const struct conv_tree_node *leaf)
{
	struct conv_context_frame frames[CONV_INLINE_DEPTH_MAX];
	size_t first = CONV_ARRAY_COUNT(frames);
	struct conv_location call_site = { 0 };
	for (const struct conv_tree_node *node = leaf; node && first > 0; node = node->caller) {
		const char *name = node->function->name;
		frames[--first] = (struct conv_context_frame){ name, strlen(name), call_site };
		call_site = node->call_site;
	}
	text->bytes.count = 0;
	conv_context_format(text, frames + first, CONV_ARRAY_COUNT(frames) - first);
}

struct conv_error *conv_shape_flat(const struct conv_context_tree *tree,
				   struct conv_profile *profile)
{
	CONV_AUTO_VECTOR struct conv_tree_nodes nodes = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer name = { 0 };
	if (!conv_tree_by_level(tree, &nodes))
		return conv_error_no_memory();
	profile->context_sensitive = true;
	conv_vector_for_each(node, &nodes) {
		if (!(*node)->samples)
			continue;
		format_context(&name, *node);
		struct conv_profile_node *context =
			conv_profile_function(profile, conv_buffer_text(&name));
		if (!context || name.failed)
			return conv_error_no_memory();
		context->attributes = (*node)->samples->counts.attributes;
		CONV_TRY(conv_node_add_counts(profile, context, &(*node)->samples->counts));
	}
	return NULL;
}

/* The inlinee's counts stand for the call now, so the caller's own count of it goes. */
static void absorb(struct conv_profile_node *caller, const struct conv_tree_node *callee)
{
	conv_accumulate(&caller->total, callee->samples->counts.total);
	uint64_t removed = conv_node_remove_call(caller, callee->call_site, callee->function->name);
	caller->total -= CONV_MIN(caller->total, removed);
}

/* Where contexts end up in one node, the first gives the attributes. */
static struct conv_error *add_nested(struct conv_profile *profile,
				     const struct conv_tree_node *node,
				     struct conv_profile_node *caller)
{
	const char *name = node->function->name;
	bool is_new = caller ? !conv_profile_find_inlinee(caller, node->call_site, name)
			     : !conv_profile_find_function(profile, name);
	struct conv_profile_node *sum =
		caller ? conv_profile_inlinee(profile, caller, node->call_site, name)
		       : conv_profile_function(profile, name);
	if (!sum)
		return conv_error_no_memory();
	if (is_new)
		sum->attributes = node->samples->counts.attributes;
	CONV_TRY(conv_node_add_counts(profile, sum, &node->samples->counts));
	if (caller)
		sum->head_count = 0;
	conv_vector_for_each(callee, &node->callees) {
		if ((*callee)->samples)
			CONV_TRY(add_nested(profile, *callee, sum));
	}
	return NULL;
}

/* A context whose caller has no samples stands on its own. */
static struct conv_error *nest(struct conv_profile *profile, const struct conv_tree_node *node)
{
	conv_vector_for_each(callee, &node->callees)
		CONV_TRY(nest(profile, *callee));
	if (!node->samples)
		return NULL;
	if (!node->caller || !node->caller->samples)
		return add_nested(profile, node, NULL);
	absorb(&node->caller->samples->counts, node);
	return NULL;
}

struct conv_error *conv_shape_nested(struct conv_context_tree *tree, struct conv_profile *profile)
{
	CONV_AUTO_VECTOR struct conv_tree_nodes tops = { 0 };
	if (!conv_tree_tops(tree, &tops))
		return conv_error_no_memory();
	conv_vector_for_each(top, &tops)
		CONV_TRY(nest(profile, *top));
	return NULL;
}
