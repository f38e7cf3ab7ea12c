#include "profile/context/sizes.h"

void conv_context_sizes_deinit(struct conv_context_sizes *sizes)
{
	conv_context_tree_deinit(&sizes->reversed);
	conv_table_deinit(&sizes->by_node);
}

struct conv_tree_node *conv_sizes_enter(struct conv_context_sizes *sizes,
					struct conv_tree_node *inlinee, const char *name,
					size_t name_length, struct conv_location call_site)
{
	struct conv_tree_function *function =
		conv_tree_function(&sizes->reversed, name, name_length);
	struct conv_tree_node *entry =
		conv_tree_enter(&sizes->reversed, inlinee, call_site, function);
	if (entry && !inlinee &&
	    (!sizes->stand_in || function->guid < sizes->stand_in->function->guid))
		sizes->stand_in = entry;
	return entry;
}

bool conv_sizes_add(struct conv_context_sizes *sizes, const struct conv_tree_node *entry,
		    uint64_t bytes)
{
	if (!entry)
		return false;
	uint64_t stored = CONV_MAX(conv_table_get(&sizes->by_node, entry->number), 1);
	return conv_table_set(&sizes->by_node, entry->number, conv_saturating_add(stored, bytes));
}

static const struct conv_tree_node *find_entry(const struct conv_context_sizes *sizes,
					       const struct conv_tree_node *inlinee,
					       struct conv_location call_site, const char *name)
{
	const struct conv_context_tree *tree = &sizes->reversed;
	uint64_t position = conv_table_get(&tree->function_by_name, conv_strings_number(name));
	if (position == 0)
		return NULL;
	return conv_tree_find(inlinee, call_site, tree->functions.items[position - 1]);
}

uint64_t conv_context_size(const struct conv_context_sizes *sizes,
			   const struct conv_tree_node *context)
{
	const struct conv_tree_node *reached = NULL;
	uint64_t stored = 0;
	for (struct conv_location call_site = { 0 }; context; context = context->caller) {
		const struct conv_tree_node *entry =
			find_entry(sizes, reached, call_site, context->function->name);
		if (!entry)
			break;
		reached = entry;
		uint64_t found = conv_table_get(&sizes->by_node, entry->number);
		stored = found ? found : stored;
		call_site = context->call_site;
	}
	if (!reached)
		reached = sizes->stand_in;
	while (stored == 0 && reached) {
		stored = conv_table_get(&sizes->by_node, reached->number);
		reached = reached->callees.count > 0 ? reached->callees.items[0] : NULL;
	}
	return stored > 0 ? stored - 1 : 0;
}
