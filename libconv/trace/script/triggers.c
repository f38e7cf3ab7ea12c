#include "trace/script/triggers.h"

#include <inttypes.h>

void conv_script_triggers_deinit(struct conv_script_triggers *triggers)
{
	conv_strings_deinit(&triggers->keys);
	conv_strings_deinit(&triggers->names);
	conv_vector_deinit(&triggers->indexes);
}

void conv_script_triggers_start(struct conv_script_triggers *triggers)
{
	conv_strings_deinit(&triggers->names);
	triggers->names = (struct conv_strings){ 0 };
	triggers->indexes.count = 0;
	triggers->common = (struct conv_trigger){ 0 };
	triggers->described_count = 0;
	triggers->are_unlike = false;
	triggers->has_samples = false;
}

/* An event that two headers describe differently is two triggers of one name. */
static struct conv_error *intern(struct conv_script_triggers *triggers, struct conv_trace *trace,
				 struct conv_trigger trigger, uint32_t *index)
{
	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	conv_buffer_format(&text, "%d %" PRIu64 " %s", trigger.branch_mode, trigger.period,
			   trigger.name);
	CONV_TRY(conv_buffer_status(&text));
	const char *key = conv_strings_intern(&triggers->keys, text.bytes.items, text.bytes.count);
	if (!key)
		return conv_error_no_memory();
	*index = conv_strings_number(key);
	return *index < trace->info.triggers.count ? NULL : conv_trace_add_trigger(trace, trigger);
}

/* `trigger` describes the event, in case that the header has not. Its name may be another. */
static struct conv_error *find_or_add(struct conv_script_triggers *triggers,
				      struct conv_trace *trace, struct conv_scan name,
				      struct conv_trigger trigger, uint32_t *index)
{
	const char *kept = conv_strings_intern(&triggers->names, name.next, conv_scan_left(name));
	if (!kept)
		return conv_error_no_memory();
	if (conv_strings_number(kept) < triggers->indexes.count) {
		*index = triggers->indexes.items[conv_strings_number(kept)];
		return NULL;
	}
	if (!trigger.name)
		trigger.name = kept;
	CONV_TRY(intern(triggers, trace, trigger, index));
	return conv_vector_push(&triggers->indexes, *index) ? NULL : conv_error_no_memory();
}

/* What lies between `key` and the next attribute; empty if the key is absent. */
static struct conv_scan value_of(struct conv_scan comment, const char *key)
{
	if (!conv_scan_past(&comment, key))
		return (struct conv_scan){ comment.end, comment.end };
	struct conv_scan rest = comment;
	if (conv_scan_past(&rest, ", "))
		comment.end = rest.next - strlen(", ");
	return conv_scan_trimmed(comment);
}

static uint64_t period_of(struct conv_scan comment)
{
	uint64_t period = 0;
	if (!conv_scan_contains(comment, ", freq = 1"))
		conv_scan_is_decimal(value_of(comment, "sample_freq } = "), &period);
	return period;
}

/* The filter is a list such as USER|ANY_CALL. */
static enum conv_branch_mode branch_mode_of(struct conv_scan comment)
{
	struct conv_scan filter = value_of(comment, "branch_sample_type = ");
	if (conv_scan_contains(filter, "CALL_STACK"))
		return CONV_BRANCHES_CALL_STACK;
	if (conv_scan_contains(filter, "IN_TX") && !conv_scan_contains(filter, "NO_TX"))
		return CONV_BRANCHES_SOME_KINDS;
	if (conv_scan_contains(filter, "ANY|") || conv_scan_ends_with(filter, "ANY"))
		return CONV_BRANCHES_ALL;
	static const char *const kinds[] = { "CALL", "RETURN", "COND", "JUMP", "ABORT_TX" };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(kinds); i++) {
		if (conv_scan_contains(filter, kinds[i]))
			return CONV_BRANCHES_SOME_KINDS;
	}
	return CONV_BRANCHES_ALL;
}

/* What a name such as "cpu_atom/cycles/u" is on any kind of core. */
static const char *without_core(const char *name)
{
	const char *slash = strchr(name, '/');
	return slash && conv_starts_with(name, "cpu_") ? slash : name;
}

static void add_to_common(struct conv_script_triggers *triggers, struct conv_trigger trigger)
{
	struct conv_trigger *common = &triggers->common;
	if (triggers->described_count++ == 0)
		*common = trigger;
	triggers->are_unlike |= strcmp(without_core(common->name), without_core(trigger.name)) != 0;
	if (common->period != trigger.period)
		common->period = 0;
	/* One filtered event among them spoils the stacks of all. */
	if (trigger.branch_mode != CONV_BRANCHES_ALL)
		common->branch_mode = trigger.branch_mode;
}

struct conv_error *conv_script_triggers_describe(struct conv_script_triggers *triggers,
						 struct conv_trace *trace, struct conv_scan comment)
{
	/* The first line of a header, in case that the one before had no samples. */
	if (conv_scan_starts_with(comment, "# captured on"))
		conv_script_triggers_start(triggers);
	struct conv_scan name = value_of(comment, "# event : name = ");
	if (conv_scan_is_done(name))
		return NULL;
	if (triggers->has_samples)
		conv_script_triggers_start(triggers);
	struct conv_trigger trigger = {
		.period = period_of(comment),
		.branch_mode = branch_mode_of(comment),
	};
	uint32_t index;
	CONV_TRY(find_or_add(triggers, trace, name, trigger, &index));
	trigger.name = trace->info.triggers.items[index].name;
	/* perf adds this event only to carry mappings; it has no samples. */
	if (!conv_scan_starts_with(name, "dummy"))
		add_to_common(triggers, trigger);
	return NULL;
}

struct conv_error *conv_script_triggers_find(struct conv_script_triggers *triggers,
					     struct conv_trace *trace, struct conv_scan name,
					     uint32_t *index)
{
	static const char unnamed[] = CONV_UNNAMED_EVENT;
	triggers->has_samples = true;
	if (!conv_scan_is_done(name))
		return find_or_add(triggers, trace, name, (struct conv_trigger){ 0 }, index);
	struct conv_trigger trigger = triggers->common;
	if (triggers->described_count != 1)
		trigger.name = unnamed;
	if (triggers->are_unlike && !trace->info.mixes_triggers) {
		trace->info.mixes_triggers = true;
		conv_warn(
			trace->lasting_log, CONV_AMBIGUOUS,
			"%s: its header lists %zu events and its samples name none, so they cannot "
			"be told apart; add `event` to -F of `perf script`",
			trace->info.name, triggers->described_count);
	}
	name = (struct conv_scan){ unnamed, unnamed + strlen(unnamed) };
	return find_or_add(triggers, trace, name, trigger, index);
}
