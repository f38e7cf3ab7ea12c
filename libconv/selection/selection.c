#include "selection/selection.h"

#include "binary/code/fit.h"
#include "selection/evidence.h"

void conv_selection_deinit(struct conv_selection *selection)
{
	free(selection->matches);
	free(selection->shifts);
	free(selection->uses_event);
	*selection = (struct conv_selection){ 0 };
}

/* If the binary has no samples at all, the recording decides how they are accounted for. */
static bool has_branches(struct conv_selection *selection, const struct conv_image *image,
			 const struct conv_select_options *options)
{
	const struct conv_count_set *set = selection->set;
	bool has_binary = false;
	struct conv_supply supply = { 0 };
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		if (!conv_selection_has(selection, i))
			continue;
		has_binary = true;
		/* Script text does not say with which filter it was recorded. */
		if (module->samples.by_branches > 0 && module->samples.by_address > 0 &&
		    conv_branches_are_filtered(image, &module->counts, selection->shifts[i])) {
			selection->has_filtered_stacks = true;
			conv_accumulate(&supply.addresses, module->samples.by_address);
		} else {
			conv_supply_add(&supply, module);
		}
	}
	if (has_binary)
		return conv_supply_favours_stacks(supply, options);
	for (size_t i = 0; i < set->events.count; i++) {
		if (selection->uses_event[i] && set->events.items[i].samples_with_branches > 0)
			return true;
	}
	return false;
}

struct conv_error *conv_select(const struct conv_count_set *set, const struct conv_image *image,
			       const struct conv_select_options *options,
			       struct conv_selection *selection)
{
	selection->set = set;
	selection->matches = calloc(set->modules.count + 1, sizeof(*selection->matches));
	selection->uses_event = calloc(set->events.count + 1, sizeof(*selection->uses_event));
	selection->shifts = calloc(set->modules.count + 1, sizeof(*selection->shifts));
	if (!selection->matches || !selection->shifts || !selection->uses_event)
		return conv_error_no_memory();
	CONV_TRY(
		conv_place_set(set, image, &options->match, selection->matches, selection->shifts));
	conv_warn_of_absent_modules(set, image, &options->match, options->log);
	if (set->events.count > 0)
		CONV_TRY(conv_choose_events(selection, options));

	selection->ignores_call_stacks = options->ignores_call_stacks;
	selection->evidence = options->evidence;
	selection->lacks_stacks = options->evidence == CONV_FROM_BRANCHES &&
				  !options->keeps_evidence &&
				  !has_branches(selection, image, options);
	if (selection->lacks_stacks)
		selection->evidence = CONV_FROM_ADDRESSES;
	for (size_t i = 0; i < set->events.count; i++)
		selection->has_filtered_stacks |=
			selection->uses_event[i] &&
			set->events.items[i].samples_with_filtered_branches > 0;
	return NULL;
}

bool conv_selection_find(const struct conv_selection *selection,
			 const struct conv_module_identity *identity, size_t *ret)
{
	for (*ret = 0; *ret < selection->set->modules.count; ++*ret) {
		if (conv_selection_has(selection, *ret) &&
		    conv_identities_compare(&selection->set->modules.items[*ret].identity,
					    identity) == 0)
			return true;
	}
	return false;
}
