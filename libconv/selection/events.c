/* Chooses the events of a profile. Different events are never added up unasked. */
#include <inttypes.h>

#include "base/buffer.h"
#include "selection/event_name.h"
#include "selection/evidence.h"

enum {
	EVENTS_LISTED = 20
};

/* `problem` is followed by `subject`, a list of the events, and the remedy. */
static struct conv_error *ask_for_choice(const struct conv_count_set *set,
					 const struct conv_select_options *options,
					 const char *problem, const char *subject)
{
	CONV_AUTO_BUFFER struct conv_buffer list = { 0 };
	for (size_t i = 0; i < CONV_MIN(set->events.count, (size_t)EVENTS_LISTED); i++) {
		const struct conv_event_counts *event = &set->events.items[i];
		conv_buffer_format(&list, "%s%s (%" PRIu64 " samples)", i > 0 ? ", " : "",
				   event->name, event->samples);
	}
	if (set->events.count > EVENTS_LISTED)
		conv_buffer_format(&list, " and %zu more", set->events.count - EVENTS_LISTED);
	return conv_error_create(
		CONV_AMBIGUOUS, "%s%s; choose with %-s NAME from %s", problem, subject,
		options->needs_mispredictions ? "{mispredict_event}" : "{perf_event}",
		conv_buffer_text(&list));
}

static void use_with_halves(struct conv_selection *selection, const char *name)
{
	const struct conv_count_set *set = selection->set;
	for (size_t i = 0; i < set->events.count; i++)
		selection->uses_event[i] |= conv_events_are_same(set->events.items[i].name, name);
}

/* A full name means just that event, even if it is half of one. */
static struct conv_error *use_named(struct conv_selection *selection,
				    const struct conv_select_options *options, const char *name)
{
	const struct conv_count_set *set = selection->set;
	const char *exact = conv_strings_find(&set->event_names, name, strlen(name));
	if (exact) {
		selection->uses_event[conv_strings_number(exact)] = true;
		return NULL;
	}
	const char *found = NULL;
	conv_vector_for_each(event, &set->events) {
		if (!conv_events_are_alike(event->name, name))
			continue;
		if (found && !conv_events_are_same(found, event->name))
			return ask_for_choice(set, options, "several events are called ", name);
		found = event->name;
	}
	if (!found)
		return ask_for_choice(set, options, "no samples are of the event ", name);
	use_with_halves(selection, found);
	return NULL;
}

/* Compared member by member, but for the supply. */
struct merit {
	bool is_asked_for; /* counts mispredictions, for a profile of leading addresses */
	bool is_in_binary;
	bool is_outweighed;
	bool has_branches;
	int role;
	struct conv_supply supply;
};

static int compare_merits(struct merit a, struct merit b)
{
	if (a.is_asked_for != b.is_asked_for)
		return CONV_COMPARE(a.is_asked_for, b.is_asked_for);
	if (a.is_in_binary != b.is_in_binary)
		return CONV_COMPARE(a.is_in_binary, b.is_in_binary);
	if (a.is_outweighed != b.is_outweighed)
		return CONV_COMPARE(b.is_outweighed, a.is_outweighed);
	if (a.has_branches != b.has_branches)
		return CONV_COMPARE(a.has_branches, b.has_branches);
	return CONV_COMPARE(a.role, b.role);
}

static void find_merits(const struct conv_selection *selection,
			const struct conv_select_options *options, struct merit *merits)
{
	const struct conv_count_set *set = selection->set;
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		if (!conv_match_is_binary(selection->matches[i]))
			continue;
		merits[module->event].is_in_binary = true;
		conv_supply_add(&merits[module->event].supply, module);
	}
	for (size_t i = 0; i < set->events.count; i++) {
		const struct conv_event_counts *event = &set->events.items[i];
		enum conv_event_role role = conv_event_role(event->name);
		bool counts_mispredictions = role == CONV_ROLE_MISPREDICTIONS;
		/* Another event is no stand-in, even if this one missed the binary. */
		if (counts_mispredictions && options->evidence == CONV_FROM_LEADING_IP) {
			merits[i] = (struct merit){ .is_asked_for = true };
			continue;
		}
		merits[i].has_branches =
			merits[i].is_in_binary
				? conv_supply_favours_stacks(merits[i].supply, options)
				: event->samples_with_branches > 0;
		merits[i].has_branches &= options->evidence != CONV_FROM_ADDRESSES;
		merits[i].role = counts_mispredictions ? -1 : (int)role;
	}
}

static uint64_t samples_of(const struct merit *merit)
{
	return conv_supply_figure(merit->supply,
				  merit->has_branches ? CONV_FROM_BRANCHES : CONV_FROM_ADDRESSES);
}

/* An event such as page faults, however many samples it has, displaces none that tracks the run. */
static void find_outweighed(struct merit *merits, size_t count)
{
	uint64_t most = 0;
	uint64_t most_of_known = 0;
	for (size_t i = 0; i < count; i++) {
		if (merits[i].role >= CONV_ROLE_OTHER)
			most = CONV_MAX(most, samples_of(&merits[i]));
		if (merits[i].role > CONV_ROLE_OTHER)
			most_of_known = CONV_MAX(most_of_known, samples_of(&merits[i]));
	}
	for (size_t i = 0; i < count; i++)
		merits[i].is_outweighed =
			conv_is_outweighed(samples_of(&merits[i]),
					   merits[i].role > CONV_ROLE_OTHER ? most_of_known : most);
}

/*
 * Script text without an event column belongs with a recording of just one event. Mispredictions
 * are recorded beside another event, though, and so the text is more likely to be of that one.
 */
static bool is_one_event_half_unnamed(const struct conv_count_set *set)
{
	return set->events.count == 2 &&
	       conv_strings_find(&set->event_names, CONV_UNNAMED_EVENT,
				 strlen(CONV_UNNAMED_EVENT)) &&
	       conv_event_role(set->events.items[0].name) != CONV_ROLE_MISPREDICTIONS &&
	       conv_event_role(set->events.items[1].name) != CONV_ROLE_MISPREDICTIONS;
}

static struct conv_error *use_evident(struct conv_selection *selection,
				      const struct conv_select_options *options)
{
	const struct conv_count_set *set = selection->set;
	CONV_AUTO_FREE struct merit *merits = calloc(set->events.count, sizeof(*merits));
	if (!merits)
		return conv_error_no_memory();
	find_merits(selection, options, merits);
	if (conv_may_weigh_evidence(options) || options->evidence == CONV_FROM_ADDRESSES)
		find_outweighed(merits, set->events.count);
	size_t best = 0;
	for (size_t i = 1; i < set->events.count; i++) {
		if (compare_merits(merits[i], merits[best]) > 0)
			best = i;
	}

	const char *name = set->events.items[best].name;
	if (options->needs_mispredictions && conv_event_role(name) != CONV_ROLE_MISPREDICTIONS)
		return ask_for_choice(set, options, "no event is known to count mispredictions",
				      "");
	use_with_halves(selection, name);
	if (is_one_event_half_unnamed(set)) {
		selection->uses_event[0] = true;
		selection->uses_event[1] = true;
		conv_warn(options->log, CONV_AMBIGUOUS,
			  "some samples name no event, and are taken to be of the only other one; "
			  "add `event` to the columns of the script, or choose with {perf_event}");
	}
	/* Without samples in the binary the choice does not matter, and that is the real fault. */
	bool matters = merits[best].is_in_binary || merits[best].is_asked_for;
	for (size_t i = 0; matters && i < set->events.count; i++) {
		if (!selection->uses_event[i] && compare_merits(merits[i], merits[best]) == 0)
			return ask_for_choice(set, options, "several events could make the profile",
					      "");
	}
	return NULL;
}

/* Script text may have no event column. */
static bool use_if_no_choice(struct conv_selection *selection,
			     const struct conv_select_options *options)
{
	const struct conv_count_set *set = selection->set;
	bool is_unnamed = set->events.count == 1 &&
			  strcmp(set->events.items[0].name, CONV_UNNAMED_EVENT) == 0;
	if (!is_unnamed || options->needs_mispredictions)
		return false;
	if (options->event_name_count > 0)
		conv_warn(
			options->log, CONV_AMBIGUOUS,
			"the samples name no event, so all are used in spite of {perf_event}; add "
			"`event` to the columns of the script");
	selection->uses_event[0] = true;
	return true;
}

struct conv_error *conv_choose_events(struct conv_selection *selection,
				      const struct conv_select_options *options)
{
	if (use_if_no_choice(selection, options))
		return NULL;
	if (options->event_name_count == 0)
		return use_evident(selection, options);
	for (size_t i = 0; i < options->event_name_count; i++)
		CONV_TRY(use_named(selection, options, options->event_names[i]));
	return NULL;
}
