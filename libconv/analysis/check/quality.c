#include "analysis/check/quality.h"

#include <math.h>

#include "analysis/check/depth.h"
#include "profile/merge.h"
#include "profile/name_table.h"

void conv_sample_sum_deinit(struct conv_sample_sum *sum)
{
	conv_profile_deinit(&sum->profile);
	conv_profile_deinit(&sum->halves[0]);
	conv_profile_deinit(&sum->halves[1]);
	conv_vector_deinit(&sum->events);
	conv_strings_deinit(&sum->binaries);
}

static struct conv_code_tally tally_of(const struct conv_build_report *report)
{
	uint64_t counted =
		conv_saturating_add(report->ranges, report->hits - report->hits_in_stubs);
	uint64_t misfits = report->hits_off_instruction;
	conv_accumulate(&misfits, report->hits_inside_instruction);
	conv_accumulate(&misfits, report->ranges_backward);
	conv_accumulate(&misfits, report->ranges_off_instruction);
	conv_accumulate(&misfits, report->ranges_across_jump);
	conv_accumulate(&misfits, report->ranges_outside_code);
	misfits = CONV_MIN(misfits, counted);

	const struct conv_coverage *coverage = &report->coverage;
	uint64_t fitting = counted - misfits;
	uint64_t without_probes =
		(uint64_t)((double)fitting * report->percent_without_probes / 100);
	uint64_t left_out = conv_saturating_add(coverage->without_debug_info, without_probes);
	enum conv_detail commonest = CONV_DETAIL_ENOUGH;
	for (enum conv_detail detail = 0; detail < CONV_DETAIL_COUNT; detail++) {
		if (coverage->by_detail[detail] > coverage->by_detail[commonest])
			commonest = detail;
	}
	return (struct conv_code_tally){
		.counted = counted,
		.misfits = misfits,
		.without_lines = CONV_MIN(left_out, fitting),
		.compiler = coverage->by_detail[CONV_DETAIL_LINES_ONLY] > 0
				    ? coverage->compilers[CONV_DETAIL_LINES_ONLY]
				    : coverage->likely_compiler,
		.main_compiler = coverage->compilers[commonest],
	};
}

static bool uses_event(const struct conv_sample_sum *sum, const char *name)
{
	conv_vector_for_each(event, &sum->events) {
		if (strcmp(*event, name) == 0)
			return true;
	}
	return false;
}

static struct conv_error *add_events(struct conv_sample_sum *sum, const char *const *names,
				     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!uses_event(sum, names[i]) && !conv_vector_push(&sum->events, names[i]))
			return conv_error_no_memory();
	}
	return NULL;
}

/* A half may lack some modules of the whole, and then numbers the others differently. */
static void find_owners(const struct conv_count_set *half, const struct conv_count_set *whole,
			const char *const *owners_of_whole, const char **owners)
{
	for (size_t i = 0; owners_of_whole && i < whole->modules.count; i++) {
		const struct conv_module_identity *identity = &whole->modules.items[i].identity;
		for (size_t j = 0; owners_of_whole[i] && j < half->modules.count; j++) {
			if (conv_identities_compare(&half->modules.items[j].identity, identity) ==
			    0)
				owners[j] = owners_of_whole[i];
		}
	}
}

/* The whole gave a profile, so a half that gives none has too few samples, and stays empty. */
static struct conv_error *emit_half(struct conv_count_set half, const struct conv_count_set *whole,
				    const struct conv_image *image,
				    struct conv_emit_options options, struct conv_profile *profile)
{
	half.samples_read = half.samples_filtered;
	conv_vector_for_each(event, &half.events)
		conv_accumulate(&half.samples_read, event->samples);
	CONV_AUTO_FREE const char **owners =
		(const char **)calloc(half.modules.count + 1, sizeof(*owners));
	if (!owners)
		return conv_error_no_memory();
	find_owners(&half, whole, options.select.match.owners, owners);
	options.select.match.owners = owners;

	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	return conv_keep_if_fatal(conv_emit(&half, image, &options, profile, &summary));
}

/* The options that choose the same samples again, without repeating any warning. */
static struct conv_emit_options options_to_repeat(struct conv_emit_options options,
						  const struct conv_emit_summary *whole)
{
	options.select.event_names = whole->events.items;
	options.select.event_name_count = whole->events.count;
	options.select.evidence = whole->evidence;
	options.select.keeps_evidence = true;
	options.select.log = NULL;
	options.build.log = NULL;
	return options;
}

/* Counts files cannot be split, and neither can samples that all bear the same time. */
static bool is_split(const struct conv_count_set *set, const struct conv_halves *halves)
{
	return halves->sets[0].events.count > 0 && halves->sets[1].events.count > 0 &&
	       halves->sets[0].samples_read == set->samples_read;
}

/*
 * First sightings are among the samples of the binary's modules. So are those in memory that took
 * the place of its file, whatever that holds.
 */
static struct conv_error *count_odd_samples(struct conv_sample_sum *sum,
					    const struct conv_count_set *set,
					    const struct conv_image *image,
					    struct conv_select_options options)
{
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	options.log = NULL;
	CONV_TRY(conv_select(set, image, &options, &selection));
	for (size_t i = 0; i < set->modules.count; i++) {
		if (!conv_selection_has(&selection, i))
			continue;
		conv_accumulate(&sum->sightings, set->modules.items[i].sightings);
		if (!conv_extent_is_empty(selection.shifts[i].foreign))
			conv_sample_counts_add(&sum->foreign,
					       set->modules.items[i].samples_only_moved);
	}
	return NULL;
}

static struct conv_error *take_summary(struct conv_sample_sum *sum,
				       const struct conv_count_set *set,
				       const struct conv_image *image,
				       const struct conv_emit_options *options,
				       const struct conv_emit_summary *summary)
{
	sum->evidence = summary->evidence;
	sum->samples_read = summary->read;
	/* These are in the binary too, though a context-sensitive profile cannot use them. */
	sum->samples_kept = summary->kept + summary->dropped[CONV_DROPPED_NO_CALL_STACK] +
			    summary->dropped[CONV_DROPPED_IN_PROLOGUE];
	sum->processes = summary->processes_kept;
	CONV_TRY(count_odd_samples(sum, set, image, options->select));
	sum->code = tally_of(&summary->build);
	return add_events(sum, summary->events.items, summary->events.count);
}

static struct conv_error *weigh_flow(struct conv_sample_sum *sum, const struct conv_count_set *set,
				     const struct conv_binary_flow *binary)
{
	CONV_TRY(conv_measure_thinness(binary, set->is_scaled, sum->sightings, &sum->thinness));
	if (sum->evidence != CONV_FROM_BRANCHES)
		return NULL;
	return conv_keep_if_fatal(conv_measure_balance(binary, set->is_scaled, &sum->balance));
}

static struct conv_error *weigh_flow_again(struct conv_sample_sum *sum,
					   const struct conv_count_set *set,
					   const struct conv_image *image,
					   struct conv_select_options select)
{
	CONV_CLEANUP(conv_binary_flow_deinit) struct conv_binary_flow binary = { 0 };
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	const struct conv_emit_options options = { .select = select };
	CONV_TRY(conv_emit_flow(set, image, &options, &binary, &summary));
	return weigh_flow(sum, set, &binary);
}

struct conv_error *conv_sample_sum_measure(struct conv_sample_sum *sum,
					   const struct conv_count_set *set,
					   const struct conv_halves *halves,
					   const struct conv_image *image,
					   const struct conv_emit_options *options)
{
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	CONV_TRY(conv_emit(set, image, options, &sum->profile, &summary));
	CONV_TRY(take_summary(sum, set, image, options, &summary));

	struct conv_emit_options again = options_to_repeat(*options, &summary);
	CONV_TRY(conv_keep_if_fatal(weigh_flow_again(sum, set, image, again.select)));
	for (size_t i = 0; is_split(set, halves) && i < CONV_ARRAY_COUNT(sum->halves); i++)
		CONV_TRY(emit_half(halves->sets[i], set, image, again, &sum->halves[i]));
	return NULL;
}

struct conv_error *conv_sample_sum_measure_flow(struct conv_sample_sum *sum,
						const struct conv_count_set *set,
						const struct conv_image *image,
						const struct conv_emit_options *options)
{
	CONV_CLEANUP(conv_binary_flow_deinit) struct conv_binary_flow binary = { 0 };
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	CONV_TRY(conv_emit_flow(set, image, options, &binary, &summary));
	CONV_TRY(take_summary(sum, set, image, options, &summary));
	return weigh_flow(sum, set, &binary);
}

struct conv_error *conv_sample_sum_add(struct conv_sample_sum *sum,
				       const struct conv_sample_sum *part, const char *name)
{
	const char *difference = conv_profile_kind_difference(&sum->profile, &part->profile);
	if (difference)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: binaries with and without %s need a profile each; check "
			"them one at a time",
			name, difference);
	sum->evidence = part->evidence;
	sum->samples_read = part->samples_read;
	conv_accumulate(&sum->samples_kept, part->samples_kept);
	conv_accumulate(&sum->sightings, part->sightings);
	sum->processes = CONV_MAX(sum->processes, part->processes);
	conv_sample_counts_add(&sum->foreign, part->foreign);
	conv_accumulate(&sum->code.counted, part->code.counted);
	conv_accumulate(&sum->code.misfits, part->code.misfits);
	conv_accumulate(&sum->code.without_lines, part->code.without_lines);
	sum->balance.calls += part->balance.calls;
	sum->balance.surplus += part->balance.surplus;
	sum->thinness.thin += part->thinness.thin;
	sum->thinness.all += part->thinness.all;
	if (!conv_strings_intern(&sum->binaries, name, strlen(name)))
		return conv_error_no_memory();
	CONV_TRY(add_events(sum, part->events.items, part->events.count));
	for (size_t i = 0; i < CONV_ARRAY_COUNT(sum->halves); i++) {
		if (part->halves[i].functions.count > 0)
			CONV_TRY(conv_profile_merge(&sum->halves[i], &part->halves[i], name));
	}
	return conv_profile_merge(&sum->profile, &part->profile, name);
}

/* The samples of the used events, by where they fell. */
struct whereabouts {
	double in_sum;
	double refused; /* in a named binary that gave no profile */
	double in_other_builds;
	double in_other_files;
	double anonymous;
	double unmapped;
};

static bool is_other_build(const struct conv_count_set *set, const char *const *owners,
			   const char *path)
{
	for (size_t i = 0; i < set->modules.count; i++) {
		if (owners[i] && strcmp(conv_file_name(set->modules.items[i].identity.path),
					conv_file_name(path)) == 0)
			return true;
	}
	return false;
}

static double *place_of(struct whereabouts *found, const struct conv_count_set *set,
			const char *const *owners, size_t module)
{
	const char *path = set->modules.items[module].identity.path;
	if (owners[module])
		return &found->in_sum;
	if (strcmp(path, CONV_ANONYMOUS_PATH) == 0 || conv_path_is_memfd(path))
		return &found->anonymous;
	if (strcmp(path, CONV_UNKNOWN_PATH) == 0)
		return &found->unmapped;
	return is_other_build(set, owners, path) ? &found->in_other_builds : &found->in_other_files;
}

/* A stack counts in every module that it touches, so addresses are the fairer measure. */
static bool has_addresses(const struct conv_count_set *set, const char *const *owners)
{
	for (size_t i = 0; i < set->modules.count; i++) {
		if (owners[i] && set->modules.items[i].samples.by_address > 0)
			return true;
	}
	return false;
}

static double figure(struct conv_sample_counts counts, bool goes_by_address)
{
	return (double)(goes_by_address ? counts.by_address : counts.by_branches);
}

static struct whereabouts find_samples(const struct conv_sample_sum *sum,
				       const struct conv_count_set *set, const char *const *owners)
{
	struct whereabouts found = { 0 };
	bool uses_addresses = sum->evidence != CONV_FROM_BRANCHES;
	bool goes_by_address = has_addresses(set, owners);
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		if (!uses_event(sum, set->events.items[module->event].name))
			continue;
		if (owners[i] && !conv_strings_find(&sum->binaries, owners[i], strlen(owners[i])))
			found.refused += figure(module->samples, uses_addresses);
		else
			*place_of(&found, set, owners, i) +=
				figure(module->samples, goes_by_address);
	}
	double foreign = fmin(found.in_sum, figure(sum->foreign, goes_by_address));
	found.in_sum -= foreign;
	found.anonymous += foreign;
	conv_vector_for_each(event, &set->events) {
		if (uses_event(sum, event->name))
			found.unmapped += figure(event->unmapped, uses_addresses);
	}
	found.unmapped -=
		fmin(found.unmapped, figure(set->recorder.unmapped_in_kernel, uses_addresses));
	return found;
}

/* Of the samples that are not lost yet, `part` go and `rest` stay. */
static void lose(struct conv_quality *quality, enum conv_loss cause, double part, double rest)
{
	double share = part > 0 ? (100 - quality->lost) * part / (part + rest) : 0;
	quality->losses[cause] += share;
	quality->lost += share;
}

static void lose_misplaced(struct conv_quality *quality, struct whereabouts found,
			   bool has_other_processes)
{
	/* Counts do not say whose process ran code without a file, so the files' shares decide. */
	if (has_other_processes && found.in_other_files > 0) {
		double own = found.in_sum / (found.in_sum + found.in_other_files);
		found.anonymous *= own;
		found.unmapped *= own;
	}
	double placed = found.in_sum + found.refused;
	lose(quality, CONV_LOST_IN_OTHER_BUILD, found.in_other_builds,
	     placed + found.unmapped + found.anonymous);
	lose(quality, CONV_LOST_IN_ANONYMOUS_CODE, found.anonymous, placed + found.unmapped);
	lose(quality, CONV_LOST_UNMAPPED, found.unmapped, placed);
	lose(quality, CONV_LOST_AS_MISFITS, found.refused, found.in_sum);
}

/* Adds up line counts: those of functions that `given` lacks to `sums[0]`, others to `sums[1]`. */
static void sort_counts(const struct conv_profile_nodes *nodes, const struct conv_outline *given,
			double sums[2])
{
	conv_vector_for_each(node, nodes) {
		bool is_given = conv_outline_find(given, conv_name_hash((*node)->name)) != NULL;
		conv_vector_for_each(line, &(*node)->lines)
			sums[is_given] += (double)line->count;
		sort_counts(&(*node)->inlinees, given, sums);
	}
}

struct conv_quality conv_quality_of(const struct conv_sample_sum *sum,
				    const struct conv_count_set *set,
				    const struct conv_halves *halves, const char *const *owners,
				    const struct conv_outline *given)
{
	bool has_halves = is_split(set, halves);
	uint64_t fitting = sum->code.counted - sum->code.misfits;
	uint64_t kept = CONV_MIN(sum->samples_kept, sum->samples_read);
	struct conv_quality quality = {
		.samples_read = sum->samples_read,
		.samples_kept = kept,
		.sightings = CONV_MIN(sum->sightings, kept),
		.evidence = sum->evidence,
		.without_lines = conv_percent(sum->code.without_lines, fitting),
		.has_agreement = has_halves,
		.agreement =
			has_halves ? conv_profile_overlap(&sum->halves[0], &sum->halves[1]) : 0,
	};
	lose(&quality, CONV_LOST_BY_RECORDER,
	     (double)set->recorder.lost_records + (double)set->recorder.lost_samples,
	     (double)sum->samples_read);
	lose_misplaced(&quality, find_samples(sum, set, owners), sum->processes < set->processes);
	lose(&quality, CONV_LOST_AS_MISFITS, (double)sum->code.misfits, (double)fitting);
	double sums[2] = { 0 };
	if (given)
		sort_counts(&sum->profile.functions, given, sums);
	lose(&quality, CONV_LOST_TO_PROFILE, sums[0], sums[1]);
	return quality;
}

double conv_length_for_agreement(double agreement, double wanted)
{
	/* Disagreement falls with the root of the number of samples. */
	double ratio = (100 - agreement) / (100 - wanted);
	return ratio * ratio;
}
