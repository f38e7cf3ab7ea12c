#include "check/quality.h"

#include "check/depth.h"

static void measure_losses(const struct conv_emit_summary *summary, uint64_t lost_by_recorder,
			   struct conv_quality *quality)
{
	const struct conv_build_report *report = &summary->build;
	uint64_t counted =
		conv_saturating_add(report->ranges, report->hits - report->hits_in_stubs);
	uint64_t misfits = report->hits_off_instruction;
	conv_accumulate(&misfits, report->ranges_backward);
	conv_accumulate(&misfits, report->ranges_off_instruction);
	conv_accumulate(&misfits, report->ranges_across_jump);
	conv_accumulate(&misfits, report->ranges_outside_code);
	misfits = CONV_MIN(misfits, counted);

	uint64_t taken = conv_saturating_add(summary->read, lost_by_recorder);
	double unrecorded = conv_percent(lost_by_recorder, taken);
	quality->lost = unrecorded + (100 - unrecorded) * conv_percent(misfits, counted) / 100;
	quality->without_lines = conv_percent(report->survey.without_debug_info, counted - misfits);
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

static struct conv_error *measure_agreement(const struct conv_halves *halves,
					    const struct conv_image *image,
					    struct conv_emit_options options,
					    const struct conv_emit_summary *whole,
					    double *agreement)
{
	options.select.event_names = whole->events.items;
	options.select.event_name_count = whole->events.count;
	options.select.evidence = whole->evidence;
	options.select.keeps_evidence = true;
	options.select.log = NULL;
	options.build.log = NULL;
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile first = { 0 };
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile second = { 0 };
	CONV_TRY(emit_half(&halves->sets[0], image, &options, &first));
	CONV_TRY(emit_half(&halves->sets[1], image, &options, &second));
	*agreement = conv_profile_overlap(&first, &second);
	return NULL;
}

/* Counts files cannot be split, and neither can samples that all bear the same time. */
static bool is_split(const struct conv_count_set *set, const struct conv_halves *halves)
{
	return halves->sets[0].events.count > 0 && halves->sets[1].events.count > 0 &&
	       halves->sets[0].samples_read == set->samples_read;
}

struct conv_error *conv_measure_quality(const struct conv_count_set *set,
					const struct conv_halves *halves,
					const struct conv_image *image,
					const struct conv_emit_options *options,
					struct conv_profile *profile, struct conv_quality *quality)
{
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	CONV_TRY(conv_emit(set, image, options, profile, &summary));
	*quality = (struct conv_quality){
		.samples_read = summary.read,
		.samples_kept = summary.kept,
		.evidence = summary.evidence,
		.has_agreement = is_split(set, halves),
	};
	measure_losses(&summary, halves->lost_by_recorder, quality);
	if (!quality->has_agreement)
		return NULL;
	return measure_agreement(halves, image, *options, &summary, &quality->agreement);
}

double conv_length_for_agreement(double agreement, double wanted)
{
	/* Disagreement falls with the root of the number of samples. */
	double ratio = (100 - agreement) / (100 - wanted);
	return ratio * ratio;
}
