#include "analysis/branches.h"

#include "emit/event_name.h"

static bool has_misprediction_event(const struct conv_count_set *counts)
{
	conv_vector_for_each(event, &counts->events) {
		if (conv_event_role(event->name) == CONV_ROLE_MISPREDICTIONS)
			return true;
	}
	return false;
}

static struct conv_error *find_by_event(struct conv_findings *findings)
{
	struct conv_select_options options = conv_session_mispredictions(findings->session);
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	CONV_TRY(conv_session_select(findings->session, findings->image, &options, &selection,
				     NULL));
	return conv_mispredicts_from_event(&findings->mispredicts, &selection, findings->image,
					   findings->debuginfos.items[0]);
}

static struct conv_error *find_by_flags(struct conv_findings *findings)
{
	const struct conv_subject *subject = &findings->subject;
	const struct conv_inputs *inputs = &findings->session->inputs;
	if (inputs->piped_recording)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: branch flags take a second pass, which a pipe does not "
			"allow; save the recording as a file",
			inputs->piped_recording);
	if (inputs->recordings.count == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: has no event that counts mispredictions, and counts keep no "
			"branch flags; give the recording itself",
			subject->name);
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	struct conv_select_options select = findings->session->emit.select;
	select.takes_any_stacks = true;
	CONV_TRY(
		conv_session_select(findings->session, findings->image, &select, &selection, NULL));

	CONV_CLEANUP(conv_branch_flags_deinit) struct conv_branch_flags flags = { 0 };
	struct conv_read_options options = conv_session_read_options(findings->session);
	conv_vector_for_each(path, &inputs->recordings) {
		CONV_CLEANUP(conv_input_deinit) struct conv_input input = { 0 };
		CONV_TRY(conv_input_open(&input, *path, CONV_EXPECT_RECORDING));
		CONV_TRY(conv_branch_flags_add(&flags, &input.stream, &options, &selection,
					       findings->image));
	}
	return conv_mispredicts_from_flags(&findings->mispredicts, &flags, findings->image,
					   findings->debuginfos.items[0]);
}

struct conv_error *conv_find_mispredicts(struct conv_findings *findings)
{
	const struct conv_subject *subject = &findings->subject;
	const struct conv_inputs *inputs = &findings->session->inputs;
	if (inputs->sample_paths.count == 0)
		return conv_error_create(
			CONV_WRONG_KIND,
			"%s: is a profile, and --mispredicts needs the recording; for a "
			"profile from --mispredict-output, leave --mispredicts out",
			subject->name);
	bool has_event = findings->session->mispredict_events.all.count > 0 ||
			 has_misprediction_event(&inputs->counts);
	CONV_TRY(has_event ? find_by_event(findings) : find_by_flags(findings));
	const struct conv_mispredicts *mispredicts = &findings->mispredicts;
	if (has_event && mispredicts->off_branch > mispredicts->total / 2)
		conv_warn(
			findings->session->log, CONV_WEAK_PROFILE,
			"%s: %.0f%% of the mispredictions are not at a branch, so the lines shown "
			"come after the real ones; record a precise event (:pp)",
			subject->name, conv_percent(mispredicts->off_branch, mispredicts->total));
	if (mispredicts->total > 0)
		return NULL;
	return conv_error_create(
		CONV_NO_SAMPLES,
		"%s: no branch of this binary is recorded as mispredicted; name the event that counts "
		"them with --mispredict-event, or record on hardware with `perf record -b`",
		findings->binary_path);
}
