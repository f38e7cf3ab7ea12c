#include "report/branches.h"

#include "emit/event_name.h"
#include "pipeline/input.h"

static bool has_misprediction_event(const struct conv_count_set *counts)
{
	conv_vector_for_each(event, &counts->events) {
		if (conv_event_role(event->name) == CONV_ROLE_MISPREDICTIONS)
			return true;
	}
	return false;
}

static struct conv_error *select_samples(const struct findings *findings,
					 const struct conv_select_options *options,
					 struct conv_selection *selection)
{
	CONV_TRY(conv_select(&findings->subject.counts, findings->image, options, selection));
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	return conv_account(selection, findings->request->binary_path, &summary);
}

static struct conv_error *find_by_event(struct findings *findings)
{
	const struct report_request *request = findings->request;
	struct conv_select_options options = request->binary.options;
	options.event_names = request->mispredict_events.all.items;
	options.event_name_count = request->mispredict_events.all.count;
	options.evidence = CONV_FROM_LEADING_IP;
	options.needs_mispredictions = true;
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	CONV_TRY(select_samples(findings, &options, &selection));
	return conv_mispredicts_from_event(&findings->mispredicts, &selection, findings->image,
					   findings->debuginfos.items[0]);
}

static struct conv_error *find_by_flags(struct findings *findings)
{
	const struct subject *subject = &findings->subject;
	if (subject->piped_recording)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: branch flags take a second pass, which a pipe does not "
			"allow; save the recording as a file",
			subject->piped_recording);
	if (subject->recordings.count == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: has no event that counts mispredictions, and counts keep no "
			"branch flags; give the recording itself",
			subject->name);
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	struct conv_select_options select = findings->request->binary.options;
	select.takes_any_stacks = true;
	CONV_TRY(select_samples(findings, &select, &selection));

	CONV_CLEANUP(conv_branch_flags_deinit) struct conv_branch_flags flags = { 0 };
	struct conv_read_options options = options_for_rereading(findings->request);
	conv_vector_for_each(path, &subject->recordings) {
		CONV_CLEANUP(input_deinit) struct input input = { 0 };
		CONV_TRY(input_open_recording(&input, *path));
		CONV_TRY(conv_branch_flags_add(&flags, &input.stream, &options, &selection,
					       findings->image));
	}
	return conv_mispredicts_from_flags(&findings->mispredicts, &flags, findings->image,
					   findings->debuginfos.items[0]);
}

struct conv_error *find_mispredicts(struct findings *findings)
{
	const struct subject *subject = &findings->subject;
	if (!subject->has_counts)
		return conv_error_create(
			CONV_WRONG_KIND,
			"%s: is a profile, and --mispredicts needs the recording; for a "
			"profile from --mispredict-output, leave --mispredicts out",
			subject->name);
	bool has_event = findings->request->mispredict_event_list ||
			 has_misprediction_event(&subject->counts);
	CONV_TRY(has_event ? find_by_event(findings) : find_by_flags(findings));
	const struct conv_mispredicts *mispredicts = &findings->mispredicts;
	if (has_event && mispredicts->off_branch > mispredicts->total / 2)
		conv_warn(
			&warning_log, CONV_WEAK_PROFILE,
			"%s: %.0f%% of the mispredictions are not at a branch, so the lines shown "
			"come after the real ones; record a precise event (:pp)",
			subject->name, conv_percent(mispredicts->off_branch, mispredicts->total));
	if (mispredicts->total > 0)
		return NULL;
	return conv_error_create(
		CONV_NO_SAMPLES,
		"%s: no branch of this binary is recorded as mispredicted; name the event that counts "
		"them with --mispredict-event, or record on hardware with `perf record -b`",
		findings->request->binary_path);
}
