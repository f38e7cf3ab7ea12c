#include "profile/name_table.h"

#include <md5.h>

#include "base/cursor.h"

void conv_name_table_deinit(struct conv_name_table *table)
{
	conv_vector_deinit(&table->names);
	free(table->index_by_number);
	table->index_by_number = NULL;
}

static void mark_used(const struct conv_profile_node *node, bool *is_used)
{
	is_used[conv_strings_number(node->name)] = true;
	conv_vector_for_each(line, &node->lines) {
		conv_vector_for_each(target, &line->targets)
			is_used[conv_strings_number(target->name)] = true;
	}
	conv_vector_for_each(inlinee, &node->inlinees)
		mark_used(*inlinee, is_used);
}

struct conv_error *conv_name_table_fill(struct conv_name_table *table,
					const struct conv_profile *profile)
{
	size_t count = profile->names.all.count;
	CONV_AUTO_FREE bool *is_used = calloc(count + 1, sizeof(*is_used));
	table->index_by_number = calloc(count + 1, sizeof(*table->index_by_number));
	if (!is_used || !table->index_by_number)
		return conv_error_no_memory();

	conv_vector_for_each(function, &profile->functions)
		mark_used(*function, is_used);
	for (size_t number = 0; number < count; number++) {
		if (is_used[number] &&
		    !conv_vector_push(&table->names, profile->names.all.items[number]))
			return conv_error_no_memory();
	}
	conv_vector_sort(&table->names, conv_compare_strings);
	for (uint32_t index = 0; index < table->names.count; index++)
		table->index_by_number[conv_strings_number(table->names.items[index])] = index;
	return NULL;
}

uint64_t conv_name_hash(const char *name)
{
	MD5_CTX context;
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5Init(&context);
	MD5Update(&context, (const uint8_t *)name, strlen(name));
	MD5Final(digest, &context);
	struct conv_cursor bytes = conv_cursor_over(digest, sizeof(digest));
	return conv_cursor_u64(&bytes);
}
