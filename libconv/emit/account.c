/* Works out where every sample went. */
#include "emit/emit.h"

void conv_emit_summary_deinit(struct conv_emit_summary *summary)
{
	conv_vector_deinit(&summary->events);
	conv_vector_deinit(&summary->other_modules);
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

/* Takes `amount` out of `left`, or all of it if there is less. */
static uint64_t take(uint64_t *left, uint64_t amount)
{
	amount = CONV_MIN(amount, *left);
	*left -= amount;
	return amount;
}

/* The samples of the selected events. */
struct totals {
	uint64_t samples;
	uint64_t usable; /* have what the evidence needs */
	uint64_t unmapped;
	uint64_t in_binary;
	uint64_t in_other_builds;
};

static struct conv_error *add_events(const struct conv_selection *selection, struct totals *totals,
				     struct conv_emit_summary *summary)
{
	for (size_t i = 0; i < selection->set->events.count; i++) {
		const struct conv_event_counts *event = &selection->set->events.items[i];
		if (!selection->uses_event[i])
			continue;
		struct conv_sample_counts usable = { event->samples, event->samples_with_branches };
		conv_accumulate(&totals->samples, event->samples);
		conv_accumulate(&totals->usable, conv_selection_figure(selection, usable));
		conv_accumulate(&totals->unmapped,
				conv_selection_figure(selection, event->unmapped));
		if (!conv_vector_push(&summary->events, event->name))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *add_modules(const struct conv_selection *selection, struct totals *totals,
				      struct conv_emit_summary *summary)
{
	for (size_t i = 0; i < selection->set->modules.count; i++) {
		const struct conv_module_counts *module = &selection->set->modules.items[i];
		uint64_t samples = conv_selection_figure(selection, module->samples);
		if (!selection->uses_event[module->event] || samples == 0)
			continue;
		if (conv_match_is_binary(selection->matches[i])) {
			conv_accumulate(&totals->in_binary, samples);
			conv_accumulate(&summary->processes_kept,
					conv_selection_figure(selection, module->processes));
			continue;
		}
		if (selection->matches[i] == CONV_MATCH_OTHER_BUILD)
			conv_accumulate(&totals->in_other_builds, samples);
		struct conv_module_share share = { module->identity.path, samples };
		if (!conv_vector_push(&summary->other_modules, share))
			return conv_error_no_memory();
	}
	conv_vector_sort(&summary->other_modules, compare_shares);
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
	return conv_error_create(
		CONV_BINARY_ABSENT,
		"%s: no sample is in this binary; give one of the modules that have "
		"samples, or its path in the recording with --module",
		binary);
}

struct conv_error *conv_account(const struct conv_selection *selection, const char *binary,
				struct conv_emit_summary *summary)
{
	const struct conv_count_set *set = selection->set;
	struct totals totals = { 0 };
	CONV_TRY(add_events(selection, &totals, summary));
	CONV_TRY(add_modules(selection, &totals, summary));

	/* A stack or a process may touch two copies of the binary, and must still count once. */
	uint64_t *dropped = summary->dropped;
	uint64_t left = set->samples_read;
	dropped[CONV_DROPPED_BY_FILTER] = take(&left, set->samples_filtered);
	dropped[CONV_DROPPED_OTHER_EVENT] = take(&left, left - totals.samples);
	dropped[CONV_DROPPED_NO_BRANCHES] = take(&left, left - totals.usable);
	dropped[CONV_DROPPED_UNMAPPED] = take(&left, totals.unmapped);
	summary->kept = take(&left, totals.in_binary);
	dropped[CONV_DROPPED_OTHER_BUILD] = take(&left, totals.in_other_builds);
	dropped[CONV_DROPPED_OTHER_MODULE] = left;
	/* Sums that have saturated no longer add up, so others may have taken all that was read. */
	if (set->samples_read == UINT64_MAX)
		summary->kept = totals.in_binary;

	summary->is_filled = true;
	summary->binary = binary;
	summary->evidence = selection->evidence;

	summary->read = set->samples_read;
	summary->processes = set->processes;
	summary->processes_kept = CONV_MIN(summary->processes_kept, set->processes);
	return summary->kept > 0 ? NULL : nothing_kept(summary, binary);
}
