#include "emit/shared_choice.h"

#include "emit/events.h"
#include "emit/evidence.h"

/* Fewer only strayed into the binary, and would make whatever they hit its one hot place. */
enum {
	ADDRESSES_MIN = 100,
	BRANCH_STACKS_MIN = 10
};

void conv_shared_choice_deinit(struct conv_shared_choice *choice)
{
	conv_vector_deinit(&choice->events);
	free(choice->uses_event);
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

	bool has_branches =
		conv_supply_favours_stacks(conv_supply_of(&all, all.uses_event), options);
	choice->uses_event = all.uses_event;
	all.uses_event = NULL;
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

struct conv_error *conv_differs_from_choice(const struct conv_shared_choice *choice,
					    struct conv_claims *claims,
					    const struct conv_image *image,
					    struct conv_select_options options, bool *ret)
{
	*ret = false;
	struct conv_sample_counts samples;
	CONV_TRY(conv_claims_count_samples(claims, image, &options.match, &samples));
	if (samples.by_address < ADDRESSES_MIN && samples.by_branches < BRANCH_STACKS_MIN)
		return NULL;

	CONV_CLEANUP(conv_selection_deinit) struct conv_selection own = { 0 };
	options.log = NULL;
	struct conv_error *error = conv_select(claims->set, image, &options, &own);
	if (error && conv_error_kind(error) == CONV_NO_MEMORY)
		return error;
	uint64_t shared =
		conv_supply_figure(conv_supply_of(&own, choice->uses_event), choice->evidence);
	/* Converting it alone gives the error again, and that matters only if nothing else will do.
	 */
	if (error) {
		conv_error_destroy(error);
		*ret = shared == 0;
		return NULL;
	}
	uint64_t alone = conv_supply_figure(conv_supply_of(&own, own.uses_event), own.evidence);
	*ret = own.evidence != choice->evidence || conv_is_outweighed(shared, alone);
	return NULL;
}
