#include "profile/context/tree.h"

#include "base/guid.h"
#include "counts/recursion.h"

/* Room is left for the leaf, and for a callee of it. */
enum {
	CALLERS_MAX = CONV_INLINE_DEPTH_MAX - 2
};

void conv_context_tree_deinit(struct conv_context_tree *tree)
{
	conv_vector_for_each(node, &tree->nodes)
		conv_vector_deinit(&(*node)->callees);
	conv_vector_for_each(samples, &tree->samples)
		conv_profile_node_deinit(&(*samples)->counts);
	conv_vector_deinit(&tree->nodes);
	conv_vector_deinit(&tree->samples);
	conv_vector_deinit(&tree->functions);
	conv_table_deinit(&tree->function_by_name);
	conv_vector_deinit(&tree->frames);
	conv_strings_deinit(&tree->frame_keys);
	conv_arena_deinit(&tree->arena);
}

struct conv_tree_function *conv_tree_function(struct conv_context_tree *tree, const char *name,
					      size_t length)
{
	name = conv_strings_intern(&tree->profile->names, name, length);
	if (!name)
		return NULL;
	uint64_t position = conv_table_get(&tree->function_by_name, conv_strings_number(name));
	if (position > 0)
		return tree->functions.items[position - 1];

	struct conv_tree_function *function = conv_arena_allocate(&tree->arena, sizeof(*function));
	if (!function || !conv_vector_push(&tree->functions, function) ||
	    !conv_table_set(&tree->function_by_name, conv_strings_number(name),
			    tree->functions.count))
		return NULL;
	function->name = name;
	function->guid = conv_name_hash(name);
	function->number = (uint32_t)(tree->functions.count - 1);
	return function;
}

bool conv_tree_path_append(struct conv_context_tree *tree, struct conv_tree_path *path,
			   struct conv_tree_frame frame)
{
	if (!frame.function)
		return false;
	const uint32_t fields[] = { frame.function->number, frame.call_site.line_offset,
				    frame.call_site.discriminator };
	const char *key =
		conv_strings_intern(&tree->frame_keys, (const char *)fields, sizeof(fields));
	if (!key)
		return false;
	uint32_t number = conv_strings_number(key);
	return (number < tree->frames.count || conv_vector_push(&tree->frames, frame)) &&
	       conv_vector_push(path, number);
}

bool conv_tree_path_extend(struct conv_tree_path *path, const struct conv_tree_path *more)
{
	conv_vector_for_each(frame, more) {
		if (!conv_vector_push(path, *frame))
			return false;
	}
	return true;
}

uint64_t conv_tree_key(const struct conv_tree_function *function, struct conv_location call_site)
{
	return function->guid +
	       33 * ((uint64_t)call_site.discriminator << 32 | call_site.line_offset);
}

static uint64_t key_of(const struct conv_tree_node *node)
{
	return conv_tree_key(node->function, node->call_site);
}

static bool node_is_before(const void *item, const void *key)
{
	return key_of(*(struct conv_tree_node *const *)item) < *(const uint64_t *)key;
}

size_t conv_tree_callee_from(const struct conv_tree_node *caller, uint64_t key)
{
	return conv_vector_partition(&caller->callees, node_is_before, &key);
}

struct conv_tree_node *conv_tree_find(const struct conv_tree_node *caller,
				      struct conv_location call_site,
				      const struct conv_tree_function *function)
{
	if (!caller)
		return function->base;
	uint64_t key = conv_tree_key(function, call_site);
	size_t index = conv_tree_callee_from(caller, key);
	if (index == caller->callees.count || key_of(caller->callees.items[index]) != key)
		return NULL;
	return caller->callees.items[index];
}

bool conv_tree_attach(struct conv_tree_node *caller, struct conv_tree_node *node)
{
	node->caller = caller;
	if (caller) {
		size_t index = conv_tree_callee_from(caller, key_of(node));
		return conv_vector_insert(&caller->callees, index, node);
	}
	node->call_site = (struct conv_location){ 0 };
	node->function->base = node;
	return true;
}

void conv_tree_detach(struct conv_tree_node *node)
{
	struct conv_tree_nodes *callees = &node->caller->callees;
	size_t index = conv_tree_callee_from(node->caller, key_of(node));
	if (index < callees->count && callees->items[index] == node)
		conv_vector_remove(callees, index);
}

struct conv_tree_node *conv_tree_enter(struct conv_context_tree *tree,
				       struct conv_tree_node *caller,
				       struct conv_location call_site,
				       struct conv_tree_function *function)
{
	if (!function)
		return NULL;
	struct conv_tree_node *node = conv_tree_find(caller, call_site, function);
	if (node)
		return node;
	node = conv_arena_allocate(&tree->arena, sizeof(*node));
	if (!node || !conv_vector_push(&tree->nodes, node))
		return NULL;
	node->function = function;
	node->call_site = call_site;
	node->number = (uint32_t)(tree->nodes.count - 1);
	return conv_tree_attach(caller, node) ? node : NULL;
}

struct conv_tree_node *conv_tree_enter_path(struct conv_context_tree *tree,
					    struct conv_tree_path *path,
					    struct conv_tree_function *function,
					    const struct conv_context_options *options)
{
	size_t count = conv_fold_recursion(path->items, path->count,
					   conv_setting_or(options->longest_recursion, SIZE_MAX));
	size_t kept = CONV_MIN(conv_setting_or(options->depth, CALLERS_MAX), CALLERS_MAX);
	struct conv_tree_node *caller = NULL;
	struct conv_location call_site = { 0 };
	for (size_t i = count > kept ? count - kept : 0; i < count; i++) {
		struct conv_tree_frame frame = tree->frames.items[path->items[i]];
		caller = conv_tree_enter(tree, caller, call_site, frame.function);
		if (!caller)
			return NULL;
		call_site = frame.call_site;
	}
	return conv_tree_enter(tree, caller, call_site, function);
}

static int compare_nodes(const void *left, const void *right)
{
	return CONV_COMPARE(key_of(*(struct conv_tree_node *const *)left),
			    key_of(*(struct conv_tree_node *const *)right));
}

bool conv_tree_tops(const struct conv_context_tree *tree, struct conv_tree_nodes *tops)
{
	conv_vector_for_each(function, &tree->functions) {
		if ((*function)->base && !conv_vector_push(tops, (*function)->base))
			return false;
	}
	conv_vector_sort(tops, compare_nodes);
	return true;
}

bool conv_tree_by_level(const struct conv_context_tree *tree, struct conv_tree_nodes *nodes)
{
	if (!conv_tree_tops(tree, nodes))
		return false;
	for (size_t i = 0; i < nodes->count; i++) {
		const struct conv_tree_node *caller = nodes->items[i];
		conv_vector_for_each(callee, &caller->callees) {
			if (!conv_vector_push(nodes, *callee))
				return false;
		}
	}
	return true;
}

struct conv_profile_node *conv_tree_counts(struct conv_context_tree *tree,
					   struct conv_tree_node *node)
{
	if (!node)
		return NULL;
	if (node->samples)
		return &node->samples->counts;
	struct conv_tree_samples *samples = conv_arena_allocate(&tree->arena, sizeof(*samples));
	if (!samples || !conv_vector_push(&tree->samples, samples))
		return NULL;
	samples->node = node;
	node->samples = samples;
	return &samples->counts;
}

struct conv_error *conv_tree_count_call(struct conv_context_tree *tree,
					const struct conv_tree_node *callee, uint64_t count)
{
	struct conv_profile_node *caller = conv_tree_counts(tree, callee->caller);
	struct conv_profile_line *line =
		caller ? conv_node_count_line(caller, callee->call_site, count) : NULL;
	if (!line)
		return conv_error_no_memory();
	return conv_profile_add_call_target(tree->profile, line, callee->function->name, count);
}

uint64_t conv_tree_entry_count(const struct conv_tree_samples *samples)
{
	const struct conv_profile_node *counts = &samples->counts;
	if (counts->head_count > 0)
		return counts->head_count;
	uint64_t first = counts->lines.count > 0 ? counts->lines.items[0].count : 0;
	return first > 0 ? first : counts->total > 0;
}

uint64_t conv_tree_call_count(const struct conv_tree_node *callee)
{
	uint64_t count = conv_tree_entry_count(callee->samples);
	const struct conv_profile_line *line =
		conv_profile_find_line(&callee->caller->samples->counts, callee->call_site);
	const struct conv_call_target *target =
		line ? conv_profile_find_call_target(line, callee->function->name) : NULL;
	return target ? CONV_MAX(count, target->count) : count;
}
