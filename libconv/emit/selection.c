#include "emit/selection.h"

#include "emit/events.h"
#include "emit/linked.h"

void conv_selection_deinit(struct conv_selection *selection)
{
	free(selection->matches);
	free(selection->uses_event);
	*selection = (struct conv_selection){ 0 };
}

/* If the binary has no samples at all, the recording decides how they are accounted for. */
static bool has_branches(const struct conv_selection *selection)
{
	const struct conv_count_set *set = selection->set;
	bool has_binary = false;
	for (size_t i = 0; i < set->modules.count; i++) {
		if (!conv_selection_has(selection, i))
			continue;
		if (set->modules.items[i].samples.by_branches > 0)
			return true;
		has_binary = true;
	}
	for (size_t i = 0; i < set->events.count; i++) {
		const struct conv_event_counts *event = &set->events.items[i];
		if (selection->uses_event[i] && event->samples_with_branches > 0 && !has_binary)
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
	if (!selection->matches || !selection->uses_event)
		return conv_error_no_memory();
	CONV_TRY(conv_match_set(set, image, &options->match, selection->matches));
	if (set->events.count > 0)
		CONV_TRY(conv_choose_events(selection, options));
	conv_match_link_addresses(set, image, selection->matches);

	selection->ignores_call_stacks = options->ignores_call_stacks;
	selection->evidence = options->evidence;
	if (options->evidence == CONV_FROM_BRANCHES && !options->keeps_evidence &&
	    !has_branches(selection))
		selection->evidence = CONV_FROM_ADDRESSES;
	return NULL;
}
