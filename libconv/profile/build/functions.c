#include "profile/build/functions.h"

#include "profile/build/keys.h"

void conv_function_set_deinit(struct conv_function_set *set)
{
	conv_vector_deinit(&set->members);
	conv_table_deinit(&set->present);
}

static struct conv_error *function_set_add(struct conv_function_set *set,
					   struct conv_function *function)
{
	if (conv_table_get(&set->present, function->number) ||
	    (conv_table_set(&set->present, function->number, 1) &&
	     conv_vector_push(&set->members, function)))
		return NULL;
	return conv_error_no_memory();
}

struct conv_error *conv_function_set_add_at(struct conv_function_set *set,
					    struct conv_debuginfo *debuginfo, uint64_t link_addr)
{
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(debuginfo, link_addr, &range));
	return range ? function_set_add(set, range->function) : NULL;
}

struct conv_error *conv_function_set_add_flow(struct conv_function_set *set,
					      struct conv_debuginfo *debuginfo,
					      const struct conv_flow *flow)
{
	conv_vector_for_each(run, &flow->runs)
		CONV_TRY(conv_function_set_add_at(set, debuginfo, run->start));
	conv_vector_for_each(branch, &flow->branches) {
		if (!branch->external)
			CONV_TRY(conv_function_set_add_at(set, debuginfo, branch->source));
		CONV_TRY(conv_function_set_add_at(set, debuginfo, branch->target));
	}
	return NULL;
}

static bool has_own_symbol(const struct conv_image *image, const struct conv_function_range *range)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	const char *name = range->function->name;
	size_t end = conv_image_symbol_from(image, range->end);
	for (size_t i = conv_image_symbol_from(image, range->start); i < end; i++) {
		size_t length = conv_canonical_length(symbols->items[i].name);
		if (strncmp(symbols->items[i].name, name, length) == 0 && name[length] == '\0')
			return true;
	}
	return false;
}

/*
 * Tells an entry from a part that was split off. As in llvm-profgen, a clone is an entry only if
 * there is no other code of that name, so the function's ranges must be complete.
 */
static bool is_entry(const struct conv_image *image, const struct conv_function_range *range)
{
	if (has_own_symbol(image, range) || range->function->ranges.count == 1)
		return true;
	if (conv_fitting_symbol(image, range))
		return false;
	return range->start == range->entry && strcmp(range->name, range->function->name) == 0;
}

/* Gives NULL if no range starts at the address. */
static struct conv_error *range_from(struct conv_debuginfo *debuginfo, uint64_t link_addr,
				     const struct conv_function_range **ret)
{
	CONV_TRY(conv_debuginfo_range_at(debuginfo, link_addr, ret));
	if (*ret && (*ret)->start != link_addr)
		*ret = NULL;
	return NULL;
}

struct conv_error *conv_find_calls(const struct conv_image *image, struct conv_debuginfo *debuginfo,
				   const struct conv_flow *flow, struct conv_calls *calls)
{
	const struct conv_function_range *range;
	CONV_CLEANUP(conv_function_set_deinit) struct conv_function_set in_doubt = { 0 };
	CONV_CLEANUP(conv_flow_deinit) struct conv_flow to_starts = { 0 };
	conv_vector_for_each(branch, &flow->branches) {
		CONV_TRY(range_from(debuginfo, branch->target, &range));
		if (range && !conv_vector_push(&to_starts.branches, *branch))
			return conv_error_no_memory();
		if (range && !has_own_symbol(image, range))
			CONV_TRY(function_set_add(&in_doubt, range->function));
	}
	CONV_TRY(conv_debuginfo_complete(debuginfo, &in_doubt.members));
	return conv_list_calls(image, debuginfo, &to_starts, calls);
}

struct conv_error *conv_list_calls(const struct conv_image *image, struct conv_debuginfo *debuginfo,
				   const struct conv_flow *flow, struct conv_calls *calls)
{
	conv_vector_for_each(branch, &flow->branches) {
		const struct conv_function_range *range;
		CONV_TRY(range_from(debuginfo, branch->target, &range));
		if (range && is_entry(image, range) &&
		    !conv_vector_push(calls, (struct conv_call){ *branch, range->function }))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_add_zero_runs(struct conv_debuginfo *debuginfo, bool all_functions,
				      struct conv_runs *runs)
{
	CONV_CLEANUP(conv_function_set_deinit) struct conv_function_set sampled = { 0 };
	conv_vector_for_each(run, runs)
		CONV_TRY(conv_function_set_add_at(&sampled, debuginfo, run->start));

	const struct conv_functions *functions = &sampled.members;
	if (all_functions)
		CONV_TRY(conv_debuginfo_all_functions(debuginfo, &functions));
	else
		CONV_TRY(conv_debuginfo_complete(debuginfo, functions));
	conv_vector_for_each(function, functions) {
		conv_vector_for_each(range, &(*function)->ranges) {
			if (!conv_vector_push(runs,
					      (struct conv_run){ range->start, range->end, 0 }))
				return conv_error_no_memory();
		}
	}
	return NULL;
}

struct conv_error *conv_list_functions(struct conv_debuginfo *debuginfo, struct conv_strings *names)
{
	const struct conv_functions *functions;
	CONV_TRY(conv_debuginfo_all_functions(debuginfo, &functions));
	conv_vector_for_each(function, functions) {
		conv_vector_for_each(range, &(*function)->ranges) {
			/* A function that was folded into another has no code of its own. */
			const struct conv_function_range *kept;
			CONV_TRY(conv_debuginfo_range_at(debuginfo, range->start, &kept));
			const char *name = (kept ? kept : range)->function->name;
			if (!conv_strings_intern(names, name, strlen(name)))
				return conv_error_no_memory();
		}
	}
	return NULL;
}
