#include "emit/shared_choice.h"

#include "emit/events.h"

/* Fewer only strayed into the binary, and would make whatever they hit its one hot place. */
enum {
	ADDRESSES_MIN = 100,
	BRANCH_STACKS_MIN = 10
};

void conv_shared_choice_deinit(struct conv_shared_choice *choice)
{
	conv_vector_deinit(&choice->events);
}

struct conv_error *conv_choose_for_all(const struct conv_claims *claims, bool takes_all_modules,
				       const struct conv_select_options *options,
				       struct conv_shared_choice *choice)
{
	const struct conv_count_set *set = claims->set;
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection all = {
		.set = set,
		.matches = calloc(set->modules.count + 1, sizeof(*all.matches)),
		.uses_event = calloc(set->events.count + 1, sizeof(*all.uses_event)),
	};
	if (!all.matches || !all.uses_event)
		return conv_error_no_memory();
	for (size_t i = 0; i < set->modules.count; i++) {
		if (takes_all_modules || claims->owners[i] || conv_claims_is_shared(claims, i))
			all.matches[i] = CONV_MATCH_NAME;
	}
	if (set->events.count > 0)
		CONV_TRY(conv_choose_events(&all, options));
	/* A lone event needs no naming, and may have no name. */
	for (size_t i = 0; set->events.count > 1 && i < set->events.count; i++) {
		if (all.uses_event[i] &&
		    !conv_vector_push(&choice->events, set->events.items[i].name))
			return conv_error_no_memory();
	}

	bool has_branches = false;
	for (size_t i = 0; i < set->modules.count; i++)
		has_branches |= conv_selection_has(&all, i) &&
				set->modules.items[i].samples.by_branches > 0;
	choice->evidence = options->evidence == CONV_FROM_BRANCHES && !has_branches
				   ? CONV_FROM_ADDRESSES
				   : options->evidence;
	return NULL;
}

void conv_follow_choice(const struct conv_shared_choice *choice,
			struct conv_select_options *options)
{
	options->event_names = choice->events.items;
	options->event_name_count = choice->events.count;
	options->evidence = choice->evidence;
	options->keeps_evidence = true;
}

bool conv_deserves_own_choice(struct conv_sample_counts samples)
{
	return samples.by_address >= ADDRESSES_MIN || samples.by_branches >= BRANCH_STACKS_MIN;
}
