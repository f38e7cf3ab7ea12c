#include "profile/loading.h"

/* Moves every item to the end of `to`. Does nothing, and gives false, if out of memory. */
#define move_items(to, from)                                         \
	({                                                           \
		bool fits = conv_vector_reserve(to, (from)->count);  \
		if (fits) {                                          \
			conv_vector_for_each(moved, from)            \
				(to)->items[(to)->count++] = *moved; \
			conv_vector_deinit(from);                    \
		}                                                    \
		fits;                                                \
	})

struct conv_profile_node *conv_load_node(struct conv_profile *profile,
					 struct conv_profile_nodes *siblings, const char *name)
{
	struct conv_profile_node *node = conv_arena_allocate(&profile->nodes, sizeof(*node));
	if (!name || !node || !conv_vector_push(siblings, node))
		return NULL;
	node->name = name;
	return node;
}

bool conv_load_line(struct conv_profile_node *node, struct conv_location location, uint64_t count)
{
	struct conv_profile_line line = { .location = location, .count = count };
	return conv_vector_push(&node->lines, line);
}

bool conv_load_target(struct conv_profile_node *node, const char *name, uint64_t count)
{
	struct conv_call_targets *targets = &conv_vector_last(&node->lines)->targets;
	return name && conv_vector_push(targets, (struct conv_call_target){ name, count });
}

static int compare_names(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

static int compare_targets(const void *left, const void *right)
{
	const struct conv_call_target *a = left;
	const struct conv_call_target *b = right;
	return compare_names(a->name, b->name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct conv_profile_line *a = left;
	const struct conv_profile_line *b = right;
	return conv_compare_locations(a->location, b->location);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct conv_profile_node *a = *(struct conv_profile_node *const *)left;
	const struct conv_profile_node *b = *(struct conv_profile_node *const *)right;
	int order = conv_compare_locations(a->call_site, b->call_site);
	return order ? order : compare_names(a->name, b->name);
}

static void settle_targets(struct conv_call_targets *targets)
{
	conv_vector_sort(targets, compare_targets);
	size_t kept = 0;
	conv_vector_for_each(target, targets) {
		if (kept > 0 && targets->items[kept - 1].name == target->name)
			conv_accumulate(&targets->items[kept - 1].count, target->count);
		else
			targets->items[kept++] = *target;
	}
	targets->count = kept;
}

/* Here and below, a repeat that there is no memory to add stays, so that it is freed later. */
static bool settle_lines(struct conv_profile_node *node)
{
	conv_vector_sort(&node->lines, compare_lines);
	bool is_settled = true;
	size_t kept = 0;
	conv_vector_for_each(line, &node->lines) {
		struct conv_profile_line *last = kept > 0 ? &node->lines.items[kept - 1] : NULL;
		if (last && compare_lines(last, line) == 0) {
			conv_accumulate(&last->count, line->count);
			if (move_items(&last->targets, &line->targets))
				continue;
			is_settled = false;
		}
		node->lines.items[kept++] = *line;
	}
	node->lines.count = kept;
	conv_vector_for_each(line, &node->lines)
		settle_targets(&line->targets);
	return is_settled;
}

static bool absorb(struct conv_profile_node *node, struct conv_profile_node *repeat)
{
	conv_accumulate(&node->total, repeat->total);
	conv_accumulate(&node->head_count, repeat->head_count);
	node->checksum = CONV_MAX(node->checksum, repeat->checksum);
	node->attributes |= repeat->attributes;
	if (!move_items(&node->lines, &repeat->lines))
		return false;
	return move_items(&node->inlinees, &repeat->inlinees);
}

static bool settle_nodes(struct conv_profile_nodes *nodes)
{
	conv_vector_sort(nodes, compare_nodes);
	bool is_settled = true;
	size_t kept = 0;
	conv_vector_for_each(node, nodes) {
		if (kept > 0 &&
		    compare_nodes((const void *)&nodes->items[kept - 1], (const void *)node) == 0) {
			if (absorb(nodes->items[kept - 1], *node))
				continue;
			is_settled = false;
		}
		nodes->items[kept++] = *node;
	}
	nodes->count = kept;
	conv_vector_for_each(node, nodes)
		is_settled = is_settled && settle_lines(*node) && settle_nodes(&(*node)->inlinees);
	return is_settled;
}

struct conv_error *conv_load_finish(struct conv_profile *profile)
{
	if (!settle_nodes(&profile->functions))
		return conv_error_no_memory();
	for (size_t i = 0; i < profile->functions.count; i++) {
		uint32_t number = conv_strings_number(profile->functions.items[i]->name);
		if (!conv_table_set(&profile->function_by_name, number, i + 1))
			return conv_error_no_memory();
	}
	return NULL;
}
