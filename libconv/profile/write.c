#include "profile/write.h"

#include "profile/context.h"

static int compare_functions(const void *left, const void *right)
{
	const struct conv_profile_node *a = *(struct conv_profile_node *const *)left;
	const struct conv_profile_node *b = *(struct conv_profile_node *const *)right;
	return a->total != b->total ? CONV_COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

static int compare_contexts(const void *left, const void *right)
{
	const struct conv_profile_node *a = *(struct conv_profile_node *const *)left;
	const struct conv_profile_node *b = *(struct conv_profile_node *const *)right;
	return a->total != b->total ? CONV_COMPARE(b->total, a->total)
				    : conv_compare_contexts(a->name, b->name);
}

struct conv_error *conv_functions_in_file_order(const struct conv_profile *profile,
						struct conv_profile_nodes *functions)
{
	conv_vector_for_each(function, &profile->functions) {
		if (!conv_vector_push(functions, *function))
			return conv_error_no_memory();
	}
	conv_vector_sort(functions,
			 profile->context_sensitive ? compare_contexts : compare_functions);
	return NULL;
}

static int compare_targets(const void *left, const void *right)
{
	const struct conv_call_target *a = left;
	const struct conv_call_target *b = right;
	return a->count != b->count ? CONV_COMPARE(b->count, a->count) : strcmp(a->name, b->name);
}

bool conv_targets_in_file_order(const struct conv_profile_line *line,
				struct conv_call_targets *targets)
{
	targets->count = 0;
	conv_vector_for_each(target, &line->targets) {
		if (!conv_vector_push(targets, *target))
			return false;
	}
	conv_vector_sort(targets, compare_targets);
	return true;
}
