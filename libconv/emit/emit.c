#include "emit/emit.h"

#include "emit/account.h"

/* With fewer ranges than this, a share of misfits proves nothing. */
enum {
	RANGES_TO_JUDGE_FIT = 100
};

static struct conv_error *match_modules(const struct conv_count_set *set,
					const struct conv_image *image,
					const struct conv_match_options *options,
					enum conv_match *matches)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct conv_module_identity) identities = { 0 };
	conv_vector_for_each(module, &set->modules) {
		if (!conv_vector_push(&identities, module->identity))
			return conv_error_no_memory();
	}
	return conv_match_binary(image, identities.items, identities.count, options, matches);
}

static struct conv_error *choose_event(const struct conv_count_set *set, uint32_t *chosen)
{
	const struct conv_event_counts *found = NULL;
	conv_vector_for_each(event, &set->events) {
		if (event->samples_with_branches == 0)
			continue;
		if (found)
			return conv_error_create(
				CONV_AMBIGUOUS,
				"both %s and %s have branch stacks; record one event", found->name,
				event->name);
		found = event;
	}
	*chosen = found ? (uint32_t)(found - set->events.items) : 0;
	return NULL;
}

static struct conv_error *nothing_kept(const struct conv_selection *selection, const char *binary)
{
	const struct conv_event_counts *event = &selection->set->events.items[selection->event];
	if (event->samples_with_branches == 0)
		return conv_error_create(CONV_NO_SAMPLES,
					 "no sample has a stack of all taken branches; record with "
					 "`perf record -b`");
	return conv_error_create(
		CONV_BINARY_ABSENT,
		"%s: no sample is in this binary; give one of the modules that have "
		"samples, or its path in the recording with --module",
		binary);
}

/* The counts of the binary, and whether a build id vouches for all of them. */
struct binary_counts {
	const struct conv_counts *counts;
	struct conv_counts sum; /* used if several modules are the binary */
	bool is_confirmed;
};

static void binary_counts_deinit(struct binary_counts *binary)
{
	conv_counts_deinit(&binary->sum);
}

static struct conv_error *gather(const struct conv_selection *selection,
				 struct binary_counts *binary)
{
	const struct conv_count_set *set = selection->set;
	binary->is_confirmed = true;
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		if (module->event != selection->event ||
		    !conv_match_is_binary(selection->matches[i]))
			continue;
		if (selection->matches[i] != CONV_MATCH_BUILD_ID)
			binary->is_confirmed = false;
		if (!binary->counts) {
			binary->counts = &module->counts;
			continue;
		}
		if (binary->counts != &binary->sum)
			CONV_TRY(conv_counts_merge(&binary->sum, binary->counts));
		binary->counts = &binary->sum;
		CONV_TRY(conv_counts_merge(&binary->sum, &module->counts));
	}
	return NULL;
}

/* Without debug info the counts are still checked against the code, for the summary's sake. */
static struct conv_error *build(const struct conv_image *image, const struct conv_counts *counts,
				const struct conv_build_options *options,
				struct conv_profile *profile, struct conv_build_report *report)
{
	struct conv_debuginfo *debuginfo = NULL;
	struct conv_error *open_error = conv_debuginfo_open(image, options->log, &debuginfo);
	struct conv_error *build_error =
		conv_build_profile(image, debuginfo, counts, options, profile, report);
	conv_debuginfo_destroy(debuginfo);
	if (!open_error)
		return build_error;
	conv_error_destroy(build_error);
	return open_error;
}

/* Hardware records only the starts of instructions, so misfits reveal a different build. */
static struct conv_error *check_fit(const char *binary, const struct conv_build_report *report,
				    bool is_trusted, const struct conv_log *log)
{
	double share = conv_percent(report->ranges_off_instruction, report->ranges);
	if (report->ranges < RANGES_TO_JUDGE_FIT || share < 5)
		return NULL;
	bool is_refused = !is_trusted && share > 50;
	struct conv_error *error = conv_error_create(
		CONV_WRONG_BUILD,
		"%s: %.1f%% of the sampled ranges do not fit its instructions, so it looks like a "
		"different build; give the binary that was run%s",
		binary, share, is_refused ? ", or override with --ignore-build-id" : "");
	if (is_refused)
		return error;
	conv_warn_error(log, error);
	return NULL;
}

static struct conv_error *empty_profile(const char *binary, const struct conv_build_report *report)
{
	if (report->ranges_without_debug_info > 0)
		return conv_error_create(
			CONV_NO_DEBUG_INFO,
			"%s: none of the sampled code has debug info; compile it with "
			"-g -fdebug-info-for-profiling and record again",
			binary);
	return conv_error_create(CONV_NO_SAMPLES,
				 "%s: its samples cover no function; record for longer, and check "
				 "that this is the binary that was run",
				 binary);
}

struct conv_error *conv_emit(const struct conv_count_set *set, const struct conv_image *image,
			     const struct conv_emit_options *options, struct conv_profile *profile,
			     struct conv_emit_summary *summary)
{
	const char *path = conv_image_path(image);
	CONV_AUTO_FREE enum conv_match *matches = calloc(set->modules.count + 1, sizeof(*matches));
	if (!matches)
		return conv_error_no_memory();
	struct conv_selection selection = { .set = set, .matches = matches };
	CONV_TRY(match_modules(set, image, &options->match, matches));
	CONV_TRY(choose_event(set, &selection.event));
	CONV_TRY(conv_account(&selection, summary));
	if (summary->kept == 0)
		return nothing_kept(&selection, path);

	CONV_CLEANUP(binary_counts_deinit) struct binary_counts binary = { 0 };
	CONV_TRY(gather(&selection, &binary));
	CONV_TRY(build(image, binary.counts, &options->build, profile, &summary->build));
	bool is_trusted = binary.is_confirmed || options->match.ignore_build_id;
	CONV_TRY(check_fit(path, &summary->build, is_trusted, options->build.log));
	return profile->functions.count > 0 ? NULL : empty_profile(path, &summary->build);
}
