#include "check/quality.h"

#include "check/depth.h"
#include "profile/merge.h"

void conv_sample_sum_deinit(struct conv_sample_sum *sum)
{
	conv_profile_deinit(&sum->profile);
	conv_profile_deinit(&sum->halves[0]);
	conv_profile_deinit(&sum->halves[1]);
}

static void measure_losses(const struct conv_build_report *report, struct conv_sample_sum *sum)
{
	sum->counted = conv_saturating_add(report->ranges, report->hits - report->hits_in_stubs);
	uint64_t misfits = report->hits_off_instruction;
	conv_accumulate(&misfits, report->ranges_backward);
	conv_accumulate(&misfits, report->ranges_off_instruction);
	conv_accumulate(&misfits, report->ranges_across_jump);
	conv_accumulate(&misfits, report->ranges_outside_code);
	sum->misfits = CONV_MIN(misfits, sum->counted);
	sum->without_lines = report->survey.without_debug_info;
}

/* The whole gave a profile, so a half that gives none has too few samples, and stays empty. */
static struct conv_error *emit_half(const struct conv_count_set *half,
				    const struct conv_image *image,
				    const struct conv_emit_options *options,
				    struct conv_profile *profile)
{
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	struct conv_error *error = conv_emit(half, image, options, profile, &summary);
	if (error && conv_error_kind(error) == CONV_NO_MEMORY)
		return error;
	conv_error_destroy(error);
	return NULL;
}

static struct conv_error *emit_halves(const struct conv_halves *halves,
				      const struct conv_image *image,
				      struct conv_emit_options options,
				      const struct conv_emit_summary *whole,
				      struct conv_sample_sum *sum)
{
	options.select.event_names = whole->events.items;
	options.select.event_name_count = whole->events.count;
	options.select.evidence = whole->evidence;
	options.select.keeps_evidence = true;
	options.select.log = NULL;
	options.build.log = NULL;
	CONV_TRY(emit_half(&halves->sets[0], image, &options, &sum->halves[0]));
	return emit_half(&halves->sets[1], image, &options, &sum->halves[1]);
}

/* Counts files cannot be split, and neither can samples that all bear the same time. */
static bool is_split(const struct conv_count_set *set, const struct conv_halves *halves)
{
	return halves->sets[0].events.count > 0 && halves->sets[1].events.count > 0 &&
	       halves->sets[0].samples_read == set->samples_read;
}

struct conv_error *conv_sample_sum_measure(struct conv_sample_sum *sum,
					   const struct conv_count_set *set,
					   const struct conv_halves *halves,
					   const struct conv_image *image,
					   const struct conv_emit_options *options)
{
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	CONV_TRY(conv_emit(set, image, options, &sum->profile, &summary));
	sum->evidence = summary.evidence;
	sum->samples_read = summary.read;
	/* These are in the binary too, though a context-sensitive profile cannot use them. */
	sum->samples_kept = summary.kept + summary.dropped[CONV_DROPPED_NO_CALL_STACK] +
			    summary.dropped[CONV_DROPPED_IN_PROLOGUE];
	measure_losses(&summary.build, sum);
	return is_split(set, halves) ? emit_halves(halves, image, *options, &summary, sum) : NULL;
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
	conv_accumulate(&sum->counted, part->counted);
	conv_accumulate(&sum->misfits, part->misfits);
	conv_accumulate(&sum->without_lines, part->without_lines);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(sum->halves); i++) {
		if (part->halves[i].functions.count > 0)
			CONV_TRY(conv_profile_merge(&sum->halves[i], &part->halves[i], name));
	}
	return conv_profile_merge(&sum->profile, &part->profile, name);
}

struct conv_quality conv_quality_of(const struct conv_sample_sum *sum,
				    const struct conv_count_set *set,
				    const struct conv_halves *halves)
{
	uint64_t taken = conv_saturating_add(sum->samples_read, halves->lost_by_recorder);
	double unrecorded = conv_percent(halves->lost_by_recorder, taken);
	double unfit = conv_percent(sum->misfits, sum->counted);
	bool has_halves = is_split(set, halves);
	return (struct conv_quality){
		.samples_read = sum->samples_read,
		.samples_kept = CONV_MIN(sum->samples_kept, sum->samples_read),
		.evidence = sum->evidence,
		.lost = unrecorded + (100 - unrecorded) * unfit / 100,
		.without_lines = conv_percent(sum->without_lines, sum->counted - sum->misfits),
		.has_agreement = has_halves,
		.agreement =
			has_halves ? conv_profile_overlap(&sum->halves[0], &sum->halves[1]) : 0,
	};
}

double conv_length_for_agreement(double agreement, double wanted)
{
	/* Disagreement falls with the root of the number of samples. */
	double ratio = (100 - agreement) / (100 - wanted);
	return ratio * ratio;
}
