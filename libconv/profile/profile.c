#include "profile/profile.h"

void conv_profile_node_deinit(struct conv_profile_node *node)
{
	conv_vector_for_each(line, &node->lines)
		conv_vector_deinit(&line->targets);
	conv_vector_deinit(&node->lines);
	conv_vector_for_each(inlinee, &node->inlinees)
		conv_profile_node_deinit(*inlinee);
	conv_vector_deinit(&node->inlinees);
	if (!node->namesakes)
		return;
	conv_vector_for_each(namesake, &node->namesakes->by_file)
		conv_profile_node_deinit(*namesake);
	conv_vector_deinit(&node->namesakes->by_file);
}

void conv_profile_deinit(struct conv_profile *profile)
{
	conv_vector_for_each(function, &profile->functions)
		conv_profile_node_deinit(*function);
	conv_vector_deinit(&profile->functions);
	conv_strings_deinit(&profile->symbol_list);
	conv_strings_deinit(&profile->names);
	conv_table_deinit(&profile->function_by_name);
	conv_arena_deinit(&profile->nodes);
}

static const char *keep_name(struct conv_profile *profile, const char *name)
{
	return conv_strings_intern(&profile->names, name, strlen(name));
}

static struct conv_profile_node *create_node(struct conv_profile *profile, const char *name)
{
	struct conv_profile_node *node = conv_arena_allocate(&profile->nodes, sizeof(*node));
	if (!node)
		return NULL;
	node->name = keep_name(profile, name);
	return node->name ? node : NULL;
}

struct conv_profile_node *conv_profile_find_function(const struct conv_profile *profile,
						     const char *name)
{
	name = conv_strings_find(&profile->names, name, strlen(name));
	if (!name)
		return NULL;
	const struct conv_profile_nodes *functions = &profile->functions;
	uint64_t position = conv_table_get(&profile->function_by_name, conv_strings_number(name));
	/* The position of a removed function is stale. */
	if (position > 0 && position <= functions->count &&
	    functions->items[position - 1]->name == name)
		return functions->items[position - 1];
	return NULL;
}

struct conv_profile_node *conv_profile_function(struct conv_profile *profile, const char *name)
{
	struct conv_profile_node *node = conv_profile_find_function(profile, name);
	if (node)
		return node;
	node = create_node(profile, name);
	if (!node || !conv_vector_push(&profile->functions, node) ||
	    !conv_table_set(&profile->function_by_name, conv_strings_number(node->name),
			    profile->functions.count))
		return NULL;
	return node;
}

static int compare_inlinees(const struct conv_profile_node *a, const struct conv_profile_node *b)
{
	int order = conv_compare_locations(a->call_site, b->call_site);
	return order ? order : strcmp(a->name, b->name);
}

static bool inlinee_is_before(const void *item, const void *key)
{
	return compare_inlinees(*(struct conv_profile_node *const *)item, key) < 0;
}

struct conv_profile_node *conv_profile_find_inlinee(const struct conv_profile_node *caller,
						    struct conv_location call_site,
						    const char *name)
{
	struct conv_profile_node key = { .name = name, .call_site = call_site };
	size_t index = conv_vector_partition(&caller->inlinees, inlinee_is_before, &key);
	bool present = index < caller->inlinees.count &&
		       compare_inlinees(caller->inlinees.items[index], &key) == 0;
	return present ? caller->inlinees.items[index] : NULL;
}

static struct conv_profile_node *find_or_add(struct conv_profile *profile,
					     struct conv_profile_nodes *nodes,
					     struct conv_location call_site, const char *name)
{
	struct conv_profile_node key = { .name = name, .call_site = call_site };
	size_t index = conv_vector_partition(nodes, inlinee_is_before, &key);
	if (index < nodes->count && compare_inlinees(nodes->items[index], &key) == 0)
		return nodes->items[index];

	struct conv_profile_node *node = create_node(profile, name);
	if (!node || !conv_vector_insert(nodes, index, node))
		return NULL;
	node->call_site = call_site;
	return node;
}

struct conv_profile_node *conv_profile_inlinee(struct conv_profile *profile,
					       struct conv_profile_node *caller,
					       struct conv_location call_site, const char *name)
{
	return find_or_add(profile, &caller->inlinees, call_site, name);
}

struct conv_profile_node *conv_profile_namesake(struct conv_profile *profile,
						struct conv_profile_node *function,
						const char *described_name, const char *file)
{
	if (!function->namesakes)
		function->namesakes =
			conv_arena_allocate(&profile->nodes, sizeof(*function->namesakes));
	struct conv_namesakes *namesakes = function->namesakes;
	if (namesakes && !namesakes->described_name)
		namesakes->described_name = keep_name(profile, described_name);
	if (!namesakes || !namesakes->described_name)
		return NULL;
	return find_or_add(profile, &namesakes->by_file, (struct conv_location){ 0 }, file);
}

static bool line_is_before(const void *item, const void *key)
{
	const struct conv_profile_line *line = item;
	return conv_compare_locations(line->location, *(const struct conv_location *)key) < 0;
}

struct conv_profile_line *conv_profile_line(struct conv_profile_node *node,
					    struct conv_location location)
{
	size_t index = node->lines.count; /* lines tend to come in order */
	conv_vector_partition_from(&node->lines, line_is_before, &location, &index);
	bool present = index < node->lines.count &&
		       conv_compare_locations(node->lines.items[index].location, location) == 0;
	struct conv_profile_line line = { .location = location };
	if (!present && !conv_vector_insert(&node->lines, index, line))
		return NULL;
	return &node->lines.items[index];
}

struct conv_profile_line *conv_profile_find_line(const struct conv_profile_node *node,
						 struct conv_location location)
{
	size_t index = conv_vector_partition(&node->lines, line_is_before, &location);
	bool present = index < node->lines.count &&
		       conv_compare_locations(node->lines.items[index].location, location) == 0;
	return present ? &node->lines.items[index] : NULL;
}

struct conv_profile_line *conv_node_count_line(struct conv_profile_node *node,
					       struct conv_location location, uint64_t count)
{
	struct conv_profile_line *line = conv_profile_line(node, location);
	if (line) {
		conv_accumulate(&line->count, count);
		conv_accumulate(&node->total, count);
	}
	return line;
}

static bool target_is_before(const void *item, const void *key)
{
	const struct conv_call_target *target = item;
	return strcmp(target->name, key) < 0;
}

struct conv_error *conv_profile_add_call_target(struct conv_profile *profile,
						struct conv_profile_line *line, const char *name,
						uint64_t count)
{
	struct conv_call_target added = { keep_name(profile, name), count };
	if (!added.name)
		return conv_error_no_memory();
	size_t index = conv_vector_partition(&line->targets, target_is_before, name);
	if (index < line->targets.count && line->targets.items[index].name == added.name) {
		conv_accumulate(&line->targets.items[index].count, count);
		return NULL;
	}
	return conv_vector_insert(&line->targets, index, added) ? NULL : conv_error_no_memory();
}

struct conv_call_target *conv_profile_find_call_target(const struct conv_profile_line *line,
						       const char *name)
{
	size_t index = conv_vector_partition(&line->targets, target_is_before, name);
	bool present =
		index < line->targets.count && strcmp(line->targets.items[index].name, name) == 0;
	return present ? &line->targets.items[index] : NULL;
}

uint64_t conv_node_remove_call(struct conv_profile_node *node, struct conv_location location,
			       const char *callee)
{
	struct conv_profile_line *line = conv_profile_find_line(node, location);
	if (!line)
		return 0;
	uint64_t removed = 0;
	struct conv_call_target *target = conv_profile_find_call_target(line, callee);
	if (target) {
		removed = CONV_MIN(target->count, line->count);
		conv_vector_remove(&line->targets, target - line->targets.items);
	}
	line->count -= removed;
	if (line->count == 0) {
		conv_vector_deinit(&line->targets);
		conv_vector_remove(&node->lines, line - node->lines.items);
	}
	return removed;
}

/* Returns how many nodes are left. */
static size_t remove_nodes(struct conv_profile_node **nodes, size_t count,
			   bool (*unwanted)(const char *name))
{
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		struct conv_profile_node *node = nodes[i];
		if (unwanted(node->name)) {
			conv_profile_node_deinit(node);
			continue;
		}
		node->inlinees.count =
			remove_nodes(node->inlinees.items, node->inlinees.count, unwanted);
		for (size_t j = 0; node->namesakes && j < node->namesakes->by_file.count; j++) {
			struct conv_profile_nodes *inlinees =
				&node->namesakes->by_file.items[j]->inlinees;
			inlinees->count = remove_nodes(inlinees->items, inlinees->count, unwanted);
		}
		nodes[kept++] = node;
	}
	return kept;
}

static void reindex_functions(struct conv_profile *profile)
{
	for (size_t i = 0; i < profile->functions.count; i++) {
		uint32_t number = conv_strings_number(profile->functions.items[i]->name);
		conv_table_slot(&profile->function_by_name, number)->value = i + 1;
	}
}

void conv_profile_remove_named(struct conv_profile *profile, bool (*unwanted)(const char *name))
{
	struct conv_profile_nodes *functions = &profile->functions;
	functions->count = remove_nodes(functions->items, functions->count, unwanted);
	reindex_functions(profile);
}

void conv_profile_remove_functions(struct conv_profile *profile, conv_function_test *unwanted,
				   const void *context)
{
	size_t kept = 0;
	conv_vector_for_each(function, &profile->functions) {
		if (unwanted(*function, context))
			conv_profile_node_deinit(*function);
		else
			profile->functions.items[kept++] = *function;
	}
	profile->functions.count = kept;
	reindex_functions(profile);
}
