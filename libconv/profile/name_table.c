#include "profile/name_table.h"

#include "base/cursor.h"
#include "input/scan.h"

void conv_name_table_deinit(struct conv_name_table *table)
{
	conv_vector_deinit(&table->names);
	conv_vector_deinit(&table->contexts);
	conv_strings_deinit(&table->frame_names);
	free(table->index_by_number);
	table->index_by_number = NULL;
}

static void mark_callees(const struct conv_profile_node *node, bool *is_used)
{
	conv_vector_for_each(line, &node->lines) {
		conv_vector_for_each(target, &line->targets)
			is_used[conv_strings_number(target->name)] = true;
	}
	conv_vector_for_each(inlinee, &node->inlinees) {
		is_used[conv_strings_number((*inlinee)->name)] = true;
		mark_callees(*inlinee, is_used);
	}
}

static bool take_context(struct conv_name_table *table, const struct conv_profile *profile,
			 const char *context, bool *is_used)
{
	struct conv_context_frame frame;
	for (const char *rest = context; conv_context_next(&rest, &frame);) {
		const char *name =
			conv_strings_find(&profile->names, frame.name, frame.name_length);
		if (name)
			is_used[conv_strings_number(name)] = true;
		else if (!conv_strings_intern(&table->frame_names, frame.name, frame.name_length))
			return false;
	}
	return conv_vector_push(&table->contexts, context);
}

static bool take_names(struct conv_name_table *table, const struct conv_profile *profile,
		       bool *is_used)
{
	conv_vector_for_each(function, &profile->functions) {
		mark_callees(*function, is_used);
		if (!profile->context_sensitive)
			is_used[conv_strings_number((*function)->name)] = true;
		else if (!take_context(table, profile, (*function)->name, is_used))
			return false;
	}
	conv_vector_for_each(name, &profile->names.all) {
		if (is_used[conv_strings_number(*name)] && !conv_vector_push(&table->names, *name))
			return false;
	}
	conv_vector_for_each(name, &table->frame_names.all) {
		if (!conv_vector_push(&table->names, *name))
			return false;
	}
	return true;
}

static int compare_contexts(const void *left, const void *right)
{
	return conv_compare_contexts(*(const char *const *)left, *(const char *const *)right);
}

struct conv_error *conv_name_table_fill(struct conv_name_table *table,
					const struct conv_profile *profile)
{
	size_t count = profile->names.all.count;
	CONV_AUTO_FREE bool *is_used = calloc(count + 1, sizeof(*is_used));
	table->index_by_number = calloc(count + 1, sizeof(*table->index_by_number));
	if (!is_used || !table->index_by_number || !take_names(table, profile, is_used))
		return conv_error_no_memory();

	conv_vector_sort(&table->names, conv_compare_strings);
	for (uint32_t index = 0; index < table->names.count; index++) {
		const char *name = table->names.items[index];
		if (!conv_strings_find(&table->frame_names, name, strlen(name)))
			table->index_by_number[conv_strings_number(name)] = index;
	}
	conv_vector_sort(&table->contexts, compare_contexts);
	for (uint32_t index = 0; index < table->contexts.count; index++)
		table->index_by_number[conv_strings_number(table->contexts.items[index])] = index;
	return NULL;
}

static bool name_is_before(const void *item, const void *key)
{
	const struct conv_context_frame *frame = key;
	return strncmp(*(const char *const *)item, frame->name, frame->name_length) < 0;
}

uint32_t conv_frame_name_index(const struct conv_name_table *table,
			       const struct conv_context_frame *frame)
{
	return (uint32_t)conv_vector_partition(&table->names, name_is_before, frame);
}

bool conv_name_is_hash(const char *name, size_t length, uint64_t *hash)
{
	/* Each hash has one spelling, and a number that is too large reads as the largest. */
	return conv_scan_is_decimal((struct conv_scan){ name, name + length }, hash) &&
	       *hash != UINT64_MAX && (*name != '0' || length == 1);
}

uint64_t conv_profile_name_hash(const struct conv_profile *profile, const char *name)
{
	uint64_t hash;
	return profile->hashed_names && conv_name_is_hash(name, strlen(name), &hash)
		       ? hash
		       : conv_name_hash(name);
}
