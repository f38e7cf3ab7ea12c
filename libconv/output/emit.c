#include "output/emit.h"

#include <inttypes.h>

#include "binary/code/disassembler.h"
#include "output/diagnose.h"
#include "profile/build/estimate.h"
#include "profile/build/hits.h"
#include "profile/build/rehome.h"
#include "selection/evidence.h"

/* Counts do not say whether they were read from script text. */
#define FOR_SCRIPT_TEXT "(and print script text with `perf script -F +brstack`)"

/* More than this is another run, and code that only it reached would be left without counts. */
#define MISSING_PERCENT_MAX 2.0

void conv_binary_flow_deinit(struct conv_binary_flow *binary)
{
	conv_counts_deinit(&binary->sum);
	conv_code_map_deinit(&binary->code);
	conv_flow_deinit(&binary->flow);
}

static struct conv_error *gather(const struct conv_selection *selection,
				 struct conv_binary_flow *binary)
{
	const struct conv_count_set *set = selection->set;
	binary->is_confirmed = true;
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		if (!conv_selection_has(selection, i))
			continue;
		if (selection->matches[i] != CONV_MATCH_BUILD_ID)
			binary->is_confirmed = false;
		if (!binary->counts && conv_shift_is_none(selection->shifts[i])) {
			binary->counts = &module->counts;
			continue;
		}
		if (binary->counts && binary->counts->offset_kind != module->counts.offset_kind)
			return conv_error_create(
				CONV_UNSUPPORTED,
				"recordings with and without mappings cannot be added up; "
				"use `perf script --show-mmap-events` for all");
		if (binary->counts && binary->counts != &binary->sum)
			CONV_TRY(conv_counts_merge(&binary->sum, binary->counts));
		binary->counts = &binary->sum;
		CONV_TRY(conv_counts_merge_shifted(&binary->sum, &module->counts,
						   selection->shifts[i]));
	}
	assert(binary->counts); /* some sample was kept */
	uint64_t addresses = conv_supply_of(selection, selection->uses_event).addresses;
	if (set->is_scaled && addresses > 0)
		binary->mean_period = conv_table_total(&binary->counts->hits) / addresses;
	return NULL;
}

static void drop(struct conv_emit_summary *summary, enum conv_drop_reason reason, uint64_t samples)
{
	samples = CONV_MIN(samples, summary->kept);
	summary->kept -= samples;
	summary->dropped[reason] = samples;
}

static bool was_unwound_with_other_build(const struct conv_counts *counts,
					 const struct conv_image *image)
{
	uint32_t used = counts->contexts.code_id;
	uint32_t own = conv_image_code_id(image);
	return used != CONV_CODE_UNKNOWN && own != CONV_CODE_UNKNOWN && used != own;
}

/* They are used if nearly all of the kept samples have one. The others are then dropped. */
static struct conv_error *choose_call_stacks(const struct conv_counts *counts,
					     const struct conv_image *image,
					     const struct conv_select_options *options,
					     struct conv_emit_summary *summary, bool *ret)
{
	uint64_t with_stacks = conv_counts_call_stacks(counts);
	*ret = false;
	if (options->ignores_call_stacks || summary->evidence != CONV_FROM_BRANCHES ||
	    with_stacks == 0)
		return NULL;
	uint64_t without = summary->kept - CONV_MIN(summary->kept, with_stacks);
	if (conv_percent(without, summary->kept) > MISSING_PERCENT_MAX) {
		conv_warn(
			options->log, CONV_WEAK_PROFILE,
			"%s: only %.1f%% of its samples have a call stack, so the profile has no "
			"calling contexts; record every run with -g, or give {ignore_stack_samples}",
			summary->binary, conv_percent(with_stacks, summary->kept));
		return NULL;
	}
	if (was_unwound_with_other_build(counts, image) && !options->match.ignore_build_id)
		return conv_error_create(
			CONV_WRONG_BUILD,
			"%s: its call stacks were unwound with a different build, which was found at "
			"the recorded path; count again with {binary}, or give {ignore_stack_samples}",
			summary->binary);
	drop(summary, CONV_DROPPED_NO_CALL_STACK, without);
	*ret = true;
	return NULL;
}

static struct conv_error *account_for_unwinding(struct conv_emit_summary *summary)
{
	drop(summary, CONV_DROPPED_IN_PROLOGUE, summary->build.call_stacks_unreliable);
	if (summary->kept > 0)
		return NULL;
	return conv_error_create(CONV_NO_SAMPLES,
				 "%s: no sample has a reliable call stack; record for longer, or "
				 "give {ignore_stack_samples}",
				 summary->binary);
}

static struct conv_error *finish_for_clang(struct conv_profile *profile,
					   const struct conv_image *image,
					   struct conv_debuginfo *debuginfo,
					   const struct conv_build_options *options,
					   struct conv_build_report *report)
{
	bool had_contexts = profile->context_sensitive;
	CONV_TRY(conv_rehome_counts(profile, image, debuginfo, options->log));
	if (had_contexts && !profile->context_sensitive)
		report->contexts = 0;
	if (options->evidence == CONV_FROM_ADDRESSES)
		conv_mark_as_estimate(profile);
	return NULL;
}

/* Without debug info the counts are still checked against the code, for the summary's sake. */
static struct conv_error *build(const struct conv_image *image, const struct conv_counts *counts,
				const struct conv_build_options *options,
				struct conv_profile *profile, struct conv_build_report *report)
{
	conv_begin_phase(options->progress, "reading debug info", conv_image_path(image), 0);
	struct conv_debuginfo *debuginfo = NULL;
	struct conv_debuginfo_options reading = {
		.thread_count = options->thread_count,
		.log = options->log,
		.progress = options->progress,
		.takes_symbols = conv_build_uses_probes(image, options),
		.infers_declaration_lines = options->is_for_gcc,
	};
	struct conv_error *open_error = conv_debuginfo_open_with(image, reading, &debuginfo);
	struct conv_error *build_error =
		conv_build_profile(image, debuginfo, counts, options, profile, report);
	if (debuginfo && !build_error && !options->is_for_gcc)
		build_error = finish_for_clang(profile, image, debuginfo, options, report);
	if (debuginfo && !build_error && profile->functions.count == 0)
		build_error = conv_debuginfo_blame_damage(debuginfo);
	/* Whatever else went wrong in a file that changed is only a symptom. */
	struct conv_error *change = debuginfo ? conv_debuginfo_check_unchanged(debuginfo)
					      : conv_image_check_unchanged(image);
	conv_debuginfo_destroy(debuginfo);
	return conv_first_error(change, conv_first_error(open_error, build_error));
}

static const char *why_no_stacks(const struct conv_selection *selection)
{
	struct conv_supply supply = conv_supply_of(selection, selection->uses_event);
	if (selection->has_filtered_stacks)
		return "the stacks hold only calls or some other kinds of branch";
	if (!selection->lacks_stacks || supply.stacks == 0)
		return "no branch stacks are used";
	return supply.ranges < supply.stacks / 2 + 1
		       ? "the stacks are too short, as it takes two branches to show what ran between them"
		       : "too few of the samples have a branch stack";
}

/* The summary counts these samples too, but not by binary. */
static void warn_of_unused_addresses(const char *binary, struct conv_supply supply,
				     const struct conv_log *log)
{
	if (supply.addresses / 2 > supply.stacks)
		conv_warn(
			log, CONV_LOST_DATA,
			"%s: only %" PRIu64 " of its %" PRIu64
			" samples have a branch stack, and the "
			"others are left out; record every run with `perf record -b` " FOR_SCRIPT_TEXT
			", or give {addresses_only}",
			binary, supply.stacks, supply.addresses);
}

static void warn_of_guesses(const char *binary, const struct conv_selection *selection,
			    const struct conv_binary_flow *gathered, const struct conv_log *log)
{
	if (gathered->counts->offset_kind == CONV_OFFSETS_ARE_LINK_ADDRESSES &&
	    !gathered->is_confirmed)
		conv_warn(
			log, CONV_AMBIGUOUS,
			"%s: the recording has no mappings, so this binary is taken to have run at "
			"its link addresses; use `perf script --show-mmap-events`",
			binary);
	if (selection->evidence == CONV_FROM_BRANCHES)
		warn_of_unused_addresses(binary, conv_supply_of(selection, selection->uses_event),
					 log);
	if (selection->evidence != CONV_FROM_ADDRESSES)
		return;
	conv_warn(
		log, CONV_WEAK_PROFILE,
		"%s: %s, so counts are estimated from sampled addresses. Such a profile is weaker "
		"and can slow code; record with `perf record -b` if you can " FOR_SCRIPT_TEXT
		", and measure the result",
		binary, why_no_stacks(selection));
}

static enum conv_identity identity_of(const struct conv_binary_flow *binary,
				      const struct conv_select_options *options)
{
	if (options->match.ignore_build_id)
		return CONV_IDENTITY_FORCED;
	return binary->is_confirmed ? CONV_IDENTITY_PROVEN : CONV_IDENTITY_GUESSED;
}

struct conv_error *conv_emit(const struct conv_count_set *set, const struct conv_image *image,
			     const struct conv_emit_options *options, struct conv_profile *profile,
			     struct conv_emit_summary *summary)
{
	const char *path = conv_image_path(image);
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	CONV_TRY(conv_select(set, image, &options->select, &selection));
	CONV_TRY(conv_account(&selection, path, summary));

	CONV_CLEANUP(conv_binary_flow_deinit) struct conv_binary_flow binary = { 0 };
	CONV_TRY(gather(&selection, &binary));
	struct conv_build_options build_options = options->build;
	build_options.evidence = selection.evidence;
	build_options.mean_period = binary.mean_period;
	CONV_TRY(choose_call_stacks(binary.counts, image, &options->select, summary,
				    &build_options.uses_call_stacks));
	CONV_TRY(build(image, binary.counts, &build_options, profile, &summary->build));
	if (build_options.uses_call_stacks)
		CONV_TRY(account_for_unwinding(summary));

	enum conv_identity identity = identity_of(&binary, &options->select);
	CONV_TRY(conv_diagnose(path, identity, profile, &summary->build, options->build.log));
	warn_of_guesses(path, &selection, &binary, options->build.log);
	return NULL;
}

/* Decoding all the code that ran in a large program takes about as long as counting 400 MB. */
enum {
	SPOT_RANGES = 8192, /* about so many are checked */
	SPOT_STRIDE_MIN = 4,
	SPOT_BYTES = 4096,
	SPOT_SHARE = 1000, /* one in so many makes a range hot, and makes misfits matter */
};

/* The offset lies in the binary's code, and not in its PLT. */
static bool is_covered(const struct conv_code_map *code, uint32_t offset)
{
	uint64_t link_addr;
	return conv_code_map_link_addr(code, offset, &link_addr) &&
	       conv_code_map_covers(code, link_addr);
}

/* Takes the hot pairs, and those with both ends in every stride-th spot. */
static bool pick_spots(const struct conv_table_entries *all, size_t stride, uint64_t total,
		       struct conv_table *picked)
{
	conv_vector_for_each(pair, all) {
		bool is_in_spots = conv_pair_first(pair->key) / SPOT_BYTES % stride == 0 &&
				   conv_pair_second(pair->key) / SPOT_BYTES % stride == 0;
		if ((is_in_spots || pair->value > total / SPOT_SHARE) &&
		    !conv_table_add(picked, pair->key, pair->value))
			return false;
	}
	return true;
}

static bool has_misfits(const struct conv_build_report *report)
{
	uint64_t misfits = report->ranges_off_instruction;
	conv_accumulate(&misfits, report->ranges_outside_code);
	conv_accumulate(&misfits, report->ranges_across_jump);
	conv_accumulate(&misfits, report->ranges_backward);
	conv_accumulate(&misfits, report->recurring.impossible);
	return misfits >= report->ranges / SPOT_SHARE;
}

/*
 * If a build id vouches for a large binary, a part of the counts can show that they fit. The flow
 * then holds just that part. Any doubt leaves the flow empty, for the full check to judge.
 */
static struct conv_error *check_spots(struct conv_binary_flow *binary,
				      struct conv_build_report *report)
{
	const struct conv_counts *counts = binary->counts;
	size_t stride = counts->ranges.count / SPOT_RANGES;
	if (!binary->is_confirmed || stride < SPOT_STRIDE_MIN)
		return NULL;
	CONV_AUTO_VECTOR struct conv_table_entries ranges = { 0 };
	CONV_AUTO_VECTOR struct conv_table_entries branches = { 0 };
	CONV_CLEANUP(conv_counts_deinit) struct conv_counts part = { 0 };
	if (!conv_table_sorted(&counts->ranges, &ranges) ||
	    !conv_table_sorted(&counts->branches, &branches) ||
	    !pick_spots(&ranges, stride, conv_table_total(&counts->ranges), &part.ranges) ||
	    !pick_spots(&branches, stride, conv_table_total(&counts->branches), &part.branches))
		return conv_error_no_memory();
	struct conv_build_report found = { 0 };
	CONV_TRY(conv_flow_from_counts(&binary->code, &part, &binary->flow, &found));
	if (has_misfits(&found)) {
		conv_flow_deinit(&binary->flow);
		return NULL;
	}
	report->code_is_patched = found.code_is_patched;
	report->ranges = report->ranges_backward = counts->backward_ranges;
	conv_vector_for_each(range, &ranges) {
		if (is_covered(&binary->code, conv_pair_first(range->key)) &&
		    is_covered(&binary->code, conv_pair_second(range->key)))
			conv_accumulate(&report->ranges, range->value);
	}
	conv_vector_for_each(branch, &branches) {
		if (is_covered(&binary->code, conv_pair_second(branch->key)))
			conv_accumulate(&report->branches, branch->value);
	}
	return NULL;
}

static struct conv_error *check_branches(struct conv_binary_flow *binary,
					 struct conv_build_report *report)
{
	if (binary->options->ignores_flow)
		CONV_TRY(check_spots(binary, report));
	if (binary->flow.runs.count > 0)
		return NULL;
	return conv_flow_from_counts(&binary->code, binary->counts, &binary->flow, report);
}

struct conv_error *conv_emit_flow(const struct conv_count_set *set, const struct conv_image *image,
				  const struct conv_emit_options *options,
				  struct conv_binary_flow *binary,
				  struct conv_emit_summary *summary)
{
	const char *path = conv_image_path(image);
	const struct conv_select_options *select = &options->select;
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	CONV_TRY(conv_select(set, image, select, &selection));
	CONV_TRY(conv_account(&selection, path, summary));

	binary->image = image;
	binary->options = options;
	binary->summary = summary;
	binary->code.thread_count = options->build.thread_count;
	CONV_TRY(gather(&selection, binary));
	CONV_TRY(conv_code_map_init(&binary->code, image, NULL, binary->counts));
	struct conv_flow *flow = &binary->flow;
	bool has_branches = selection.evidence == CONV_FROM_BRANCHES;
	CONV_TRY(has_branches ? check_branches(binary, &summary->build)
			      : conv_place_hits(&binary->code, binary->counts, selection.evidence,
						&flow->runs, &summary->build));
	CONV_TRY(conv_image_check_unchanged(image));
	CONV_TRY(
		conv_diagnose_fit(path, identity_of(binary, select), &summary->build, select->log));
	if (flow->runs.count == 0 && flow->branches.count == 0)
		return conv_error_create(CONV_NO_SAMPLES, "%s: no recorded %s in its code; %-s",
					 path, has_branches ? "branch lands" : "address lies",
					 has_branches
						 ? "record with `perf record -b` " FOR_SCRIPT_TEXT
						 : "record for longer");
	warn_of_guesses(path, &selection, binary, select->log);
	return NULL;
}

struct conv_error *conv_binary_flow_describe(const struct conv_binary_flow *binary,
					     struct conv_debuginfo **ret)
{
	const struct conv_build_options *options = &binary->options->build;
	struct conv_debuginfo_options reading = { .thread_count = options->thread_count,
						  .log = options->log,
						  .progress = options->progress,
						  .takes_symbols = true };
	return conv_debuginfo_open_with(binary->image, reading, ret);
}

struct conv_error *conv_binary_flow_estimate(struct conv_binary_flow *binary,
					     struct conv_flow *flow, struct conv_flow *edges)
{
	struct conv_debuginfo *debuginfo = NULL;
	CONV_TRY(conv_binary_flow_describe(binary, &debuginfo));
	struct conv_error *error = conv_estimate_flow(&binary->code, debuginfo, &binary->flow.runs,
						      binary->mean_period, flow, edges);
	conv_debuginfo_destroy(debuginfo);
	return error;
}
