#include "emit/account.h"

void conv_emit_summary_deinit(struct conv_emit_summary *summary)
{
	conv_vector_deinit(&summary->other_modules);
}

const char *conv_drop_reason_text(enum conv_drop_reason reason)
{
	static const char *const texts[CONV_DROP_REASON_COUNT] = {
		[CONV_DROPPED_BY_FILTER] = "left out by a filter",
		[CONV_DROPPED_OTHER_EVENT] = "of other events",
		[CONV_DROPPED_NO_BRANCHES] = "without a usable branch stack",
		[CONV_DROPPED_OTHER_BUILD] = "in a different build of the binary",
		[CONV_DROPPED_OTHER_MODULE] = "in other modules",
		[CONV_DROPPED_UNMAPPED] = "at addresses that no mapping covers",
	};
	return texts[reason];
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

struct conv_error *conv_account(const struct conv_selection *selection,
				struct conv_emit_summary *summary)
{
	const struct conv_count_set *set = selection->set;
	uint64_t in_binary = 0;
	uint64_t in_other_builds = 0;
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		if (module->event != selection->event)
			continue;
		if (conv_match_is_binary(selection->matches[i])) {
			conv_accumulate(&in_binary, module->samples.by_branches);
			conv_accumulate(&summary->processes_kept, module->processes.by_branches);
			continue;
		}
		if (selection->matches[i] == CONV_MATCH_OTHER_BUILD)
			conv_accumulate(&in_other_builds, module->samples.by_branches);
		struct conv_module_share share = {
			module->identity.path,
			CONV_MAX(module->samples.by_address, module->samples.by_branches),
		};
		if (!conv_vector_push(&summary->other_modules, share))
			return conv_error_no_memory();
	}
	conv_vector_sort(&summary->other_modules, compare_shares);

	/* A stack or a process may touch two copies of the binary, and must still count once. */
	const struct conv_event_counts *event = &set->events.items[selection->event];
	uint64_t *dropped = summary->dropped;
	uint64_t left = set->samples_read;
	dropped[CONV_DROPPED_BY_FILTER] = take(&left, set->samples_filtered);
	dropped[CONV_DROPPED_OTHER_EVENT] = take(&left, left - event->samples);
	dropped[CONV_DROPPED_NO_BRANCHES] = take(&left, left - event->samples_with_branches);
	dropped[CONV_DROPPED_UNMAPPED] = take(&left, event->unmapped.by_branches);
	summary->kept = take(&left, in_binary);
	dropped[CONV_DROPPED_OTHER_BUILD] = take(&left, in_other_builds);
	dropped[CONV_DROPPED_OTHER_MODULE] = left;

	summary->is_filled = true;
	summary->event = event->name;
	summary->read = set->samples_read;
	summary->processes = set->processes;
	summary->processes_kept = CONV_MIN(summary->processes_kept, set->processes);
	return NULL;
}
