#include "selection/account.h"

#include <inttypes.h>

void conv_emit_summary_deinit(struct conv_emit_summary *summary)
{
	conv_vector_deinit(&summary->events);
	conv_vector_deinit(&summary->other_modules);
	conv_vector_deinit(&summary->modules);
	*summary = (struct conv_emit_summary){ 0 };
}

static const struct {
	const char *name;
	const char *text;
} drop_reasons[CONV_DROP_REASON_COUNT] = {
	[CONV_DROPPED_BY_FILTER] = { "filtered", "left out by a filter" },
	[CONV_DROPPED_OTHER_EVENT] = { "other_event", "of other events" },
	[CONV_DROPPED_NO_BRANCHES] = { "no_branches", "without a usable branch stack" },
	[CONV_DROPPED_OTHER_BUILD] = { "other_build", "in a different build of the binary" },
	[CONV_DROPPED_OTHER_MODULE] = { "other_module", "in other modules" },
	[CONV_DROPPED_UNMAPPED] = { "unmapped", "at addresses that no mapping covers" },
	[CONV_DROPPED_NO_CALL_STACK] = { "no_call_stack", "without a call stack" },
	[CONV_DROPPED_IN_PROLOGUE] = { "prologue",
				       "in a prologue or epilogue, where the call stack is unreliable" },
};

const char *conv_drop_reason_name(enum conv_drop_reason reason)
{
	return drop_reasons[reason].name;
}

const char *conv_drop_reason_text(enum conv_drop_reason reason)
{
	return drop_reasons[reason].text;
}

static int compare_shares(const void *left, const void *right)
{
	const struct conv_module_share *a = left;
	const struct conv_module_share *b = right;
	if (a->samples != b->samples)
		return CONV_COMPARE(b->samples, a->samples);
	return strcmp(a->path, b->path);
}

/* Where samples lie. One whose stack touches several of these belongs to the first. */
enum place {
	IN_BINARY,
	IN_OTHER_BUILD,
	IN_OTHER_MODULE,
	PLACE_COUNT
};

static uint64_t less(uint64_t count, uint64_t amount)
{
	return count - CONV_MIN(count, amount);
}

static enum place place_of(const struct conv_selection *selection, size_t module)
{
	if (conv_match_is_binary(selection->matches[module]))
		return IN_BINARY;
	return selection->matches[module] == CONV_MATCH_OTHER_BUILD ? IN_OTHER_BUILD
								    : IN_OTHER_MODULE;
}

static struct conv_error *add_events(const struct conv_selection *selection,
				     struct conv_emit_summary *summary)
{
	uint64_t *dropped = summary->dropped;
	for (size_t i = 0; i < selection->set->events.count; i++) {
		const struct conv_event_counts *event = &selection->set->events.items[i];
		if (!selection->uses_event[i]) {
			conv_accumulate(&dropped[CONV_DROPPED_OTHER_EVENT], event->samples);
			continue;
		}
		struct conv_sample_counts unusable = { 0, less(event->samples,
							       event->samples_with_branches) };
		conv_accumulate(&dropped[CONV_DROPPED_NO_BRANCHES],
				conv_selection_figure(selection, unusable));
		conv_accumulate(&dropped[CONV_DROPPED_UNMAPPED],
				conv_selection_figure(selection, event->unmapped));
		if (!conv_vector_push(&summary->events, event->name))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *add_module(const struct conv_selection *selection, size_t index,
				     uint64_t samples_in[PLACE_COUNT],
				     struct conv_emit_summary *summary)
{
	const struct conv_module_counts *module = &selection->set->modules.items[index];
	enum place place = place_of(selection, index);
	uint64_t samples = conv_selection_figure(selection, module->samples);
	struct conv_module_share other = { module->identity.path,
					   place == IN_BINARY ? 0 : samples };
	/* Memory that took a file's place without holding its code is no part of it. */
	if (!conv_extent_is_empty(selection->shifts[index].foreign)) {
		other.path = CONV_ANONYMOUS_PATH;
		other.samples = conv_selection_figure(selection, module->samples_only_moved);
		conv_accumulate(&samples_in[IN_OTHER_MODULE], other.samples);
		samples = less(samples, other.samples);
	}
	conv_accumulate(&samples_in[place], samples);
	if (place == IN_BINARY && samples > 0)
		conv_accumulate(&summary->processes_kept,
				conv_selection_figure(selection, module->processes));
	if (other.samples > 0 && !conv_vector_push(&summary->other_modules, other))
		return conv_error_no_memory();
	struct conv_matched_module matched = { index, selection->matches[index],
					       selection->shifts[index] };
	if (place != IN_OTHER_MODULE && !conv_vector_push(&summary->modules, matched))
		return conv_error_no_memory();
	return NULL;
}

/* Takes each stack that several modules have counted out of all but one. */
static void remove_overlaps(const struct conv_selection *selection,
			    uint64_t samples_in[PLACE_COUNT])
{
	const struct conv_count_set *set = selection->set;
	conv_vector_for_each(overlap, &set->overlaps.all) {
		if (!selection->uses_event[set->modules.items[overlap->modules[0]].event])
			continue;
		enum place best = place_of(selection, overlap->modules[0]);
		for (size_t i = 1; i < overlap->module_count; i++) {
			enum place place = place_of(selection, overlap->modules[i]);
			uint64_t *twice = &samples_in[CONV_MAX(place, best)];
			*twice = less(*twice, overlap->samples);
			best = CONV_MIN(place, best);
		}
	}
}

/* Counts from before overlaps were recorded have some stacks twice, and lose those here. */
static struct conv_error *balance(struct conv_emit_summary *summary)
{
	uint64_t *dropped = summary->dropped;
	uint64_t total = summary->kept;
	for (size_t reason = 0; reason < CONV_DROP_REASON_COUNT; reason++)
		conv_accumulate(&total, dropped[reason]);
	if (total < summary->read)
		return conv_error_create(CONV_DAMAGED,
					 "%s: the counts say where only %" PRIu64
					 " of their %" PRIu64
					 " samples went; count the recordings again",
					 summary->binary, total, summary->read);
	uint64_t excess = total - summary->read;
	uint64_t *const doubtful[] = { &dropped[CONV_DROPPED_OTHER_MODULE],
				       &dropped[CONV_DROPPED_OTHER_BUILD], &summary->kept };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(doubtful); i++) {
		uint64_t twice = CONV_MIN(excess, *doubtful[i]);
		*doubtful[i] -= twice;
		excess -= twice;
	}
	return NULL;
}

static struct conv_error *nothing_kept(const struct conv_emit_summary *summary, const char *binary)
{
	if (summary->dropped[CONV_DROPPED_BY_FILTER] == summary->read)
		return conv_error_create(CONV_NO_SAMPLES,
					 "no sample passes the filter; `hwpgo inspect` shows the "
					 "processes and times that there are");
	if (summary->other_modules.count == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: no sample lies in a recorded mapping; for script text, "
			"use `perf script --show-mmap-events`",
			binary);
	if (strcmp(summary->other_modules.items[0].path, CONV_ANONYMOUS_PATH) == 0)
		return conv_error_create(
			CONV_BINARY_ABSENT,
			"%s: no sample is in this binary, and most are in memory without a file; if "
			"its code was moved there, record from the start with `perf record`, or a run "
			"that leaves it in place",
			binary);
	return conv_error_create(
		CONV_BINARY_ABSENT,
		"%s: no sample is in this binary; give one of the modules that have "
		"samples, or its path in the recording with {module}",
		binary);
}

struct conv_error *conv_account(const struct conv_selection *selection, const char *binary,
				struct conv_emit_summary *summary)
{
	const struct conv_count_set *set = selection->set;
	CONV_TRY(add_events(selection, summary));
	uint64_t samples_in[PLACE_COUNT] = { 0 };
	for (size_t i = 0; i < set->modules.count; i++) {
		if (selection->uses_event[set->modules.items[i].event])
			CONV_TRY(add_module(selection, i, samples_in, summary));
	}
	conv_vector_sort(&summary->other_modules, compare_shares);
	/* Sums that have saturated no longer add up. */
	if (selection->evidence == CONV_FROM_BRANCHES && set->samples_read < UINT64_MAX)
		remove_overlaps(selection, samples_in);

	summary->binary = binary;
	summary->evidence = selection->evidence;
	summary->read = set->samples_read;
	summary->kept = samples_in[IN_BINARY];
	summary->dropped[CONV_DROPPED_BY_FILTER] = set->samples_filtered;
	summary->dropped[CONV_DROPPED_OTHER_BUILD] = samples_in[IN_OTHER_BUILD];
	summary->dropped[CONV_DROPPED_OTHER_MODULE] = samples_in[IN_OTHER_MODULE];
	CONV_TRY(balance(summary));
	summary->is_filled = true;
	summary->processes = set->processes;
	summary->processes_kept = CONV_MIN(summary->processes_kept, set->processes);
	return summary->kept > 0 ? NULL : nothing_kept(summary, binary);
}

void conv_total_deinit(struct conv_total *total)
{
	conv_selection_deinit(&total->by_branches);
	conv_selection_deinit(&total->by_address);
}

static struct conv_error *select_nothing(struct conv_selection *selection,
					 const struct conv_count_set *set)
{
	selection->matches = calloc(set->modules.count + 1, sizeof(*selection->matches));
	selection->shifts = calloc(set->modules.count + 1, sizeof(*selection->shifts));
	selection->uses_event = calloc(set->events.count + 1, sizeof(*selection->uses_event));
	selection->set = set;
	return selection->matches && selection->shifts && selection->uses_event
		       ? NULL
		       : conv_error_no_memory();
}

struct conv_error *conv_total_add(struct conv_total *total, const struct conv_count_set *set,
				  const struct conv_emit_summary *summary)
{
	bool has_branches = summary->evidence == CONV_FROM_BRANCHES;
	struct conv_selection *all = has_branches ? &total->by_branches : &total->by_address;
	if (!all->set)
		CONV_TRY(select_nothing(all, set));
	all->evidence = summary->evidence;
	conv_vector_for_each(module, &summary->modules) {
		if (conv_match_is_binary(all->matches[module->index]))
			continue;
		all->matches[module->index] = module->match;
		all->shifts[module->index] = module->shift;
		all->uses_event[set->modules.items[module->index].event] = true;
	}
	conv_accumulate(&total->kept_by_address, has_branches ? 0 : summary->kept);
	conv_accumulate(&total->no_call_stack, summary->dropped[CONV_DROPPED_NO_CALL_STACK]);
	conv_accumulate(&total->in_prologue, summary->dropped[CONV_DROPPED_IN_PROLOGUE]);
	return NULL;
}

/* Returns how many there were to move. */
static uint64_t move_samples(uint64_t *from, uint64_t *to, uint64_t count)
{
	count = CONV_MIN(count, *from);
	*from -= count;
	conv_accumulate(to, count);
	return count;
}

struct conv_error *conv_total_account(const struct conv_total *total,
				      struct conv_emit_summary *summary)
{
	bool has_branches = total->by_branches.set != NULL;
	CONV_TRY(conv_account(has_branches ? &total->by_branches : &total->by_address,
			      "the binaries", summary));
	uint64_t *dropped = summary->dropped;
	move_samples(&summary->kept, &dropped[CONV_DROPPED_NO_CALL_STACK], total->no_call_stack);
	move_samples(&summary->kept, &dropped[CONV_DROPPED_IN_PROLOGUE], total->in_prologue);
	/* A binary that was recorded without branches uses samples that the others have no use for.
	 */
	static const enum conv_drop_reason reasons[] = { CONV_DROPPED_NO_BRANCHES,
							 CONV_DROPPED_OTHER_EVENT,
							 CONV_DROPPED_OTHER_MODULE };
	uint64_t left = has_branches ? total->kept_by_address : 0;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(reasons); i++)
		left -= move_samples(&dropped[reasons[i]], &summary->kept, left);
	return NULL;
}
