#include "check/assessment.h"

#include <math.h>

#include "check/binary.h"
#include "check/depth.h"
#include "check/flags.h"

/* No more can be told from a handful of samples. */
#define LENGTH_NEEDED_MAX 1e6

void assessment_deinit(struct assessment *assessment)
{
	sampled_binaries_deinit(&assessment->sampled);
	conv_outline_deinit(&assessment->built);
	conv_fit_deinit(&assessment->fit);
	conv_vector_deinit(&assessment->verdicts);
}

static double length_needed(enum criterion_id id, double value, double limit)
{
	double length =
		id == CRITERION_AGREEMENT ? conv_length_for_agreement(value, limit) : limit / value;
	return ceil(CONV_MIN(length, LENGTH_NEEDED_MAX));
}

/* The value is rounded as it is shown, so that the verdict never contradicts it. */
static struct conv_error *judge(const struct check_request *request, struct assessment *assessment,
				enum criterion_id id, double value)
{
	const struct criterion *criterion = &criteria[id];
	struct verdict verdict = {
		.criterion = criterion,
		.value = criterion->is_percentage ? round(value * 10) / 10 : round(value),
		.limit = request->limits[id],
	};
	verdict.passed = criterion->is_minimum ? verdict.value >= verdict.limit
					       : verdict.value <= verdict.limit;
	assessment->passed &= verdict.passed;
	if (!verdict.passed && !criterion->remedy)
		assessment->length_needed = fmax(assessment->length_needed,
						 fmax(2, length_needed(id, value, verdict.limit)));
	return conv_vector_push(&assessment->verdicts, verdict) ? NULL : conv_error_no_memory();
}

static struct conv_error *judge_samples(const struct check_request *request,
					struct assessment *assessment)
{
	CONV_TRY(measure_samples(request, assessment->inputs, &assessment->sampled));
	const struct conv_quality *quality = &assessment->sampled.quality;
	CONV_TRY(judge(request, assessment, CRITERION_SAMPLES, (double)quality->samples_kept));
	if (quality->has_agreement)
		CONV_TRY(judge(request, assessment, CRITERION_AGREEMENT, quality->agreement));
	CONV_TRY(judge(request, assessment, CRITERION_LOST, quality->lost));
	return judge(request, assessment, CRITERION_WITHOUT_LINES, quality->without_lines);
}

static struct conv_error *judge_depth(const struct check_request *request,
				      struct assessment *assessment)
{
	struct conv_depth depth = conv_profile_depth(assessment->profile);
	CONV_TRY(judge(request, assessment, CRITERION_SUM, depth.counts));
	return judge(request, assessment, CRITERION_DEPTH, depth.typical_count);
}

static struct conv_error *outline_binary(const struct check_request *request,
					 struct assessment *assessment,
					 const struct conv_image *image,
					 const struct conv_outline *plain_names)
{
	if (assessment->profile->probe_based && conv_image_has_probes(image))
		return conv_outline_probes(&assessment->built, image, plain_names);
	if (assessment->profile->probe_based)
		conv_warn(
			&warning_log, CONV_THIN_DEBUG_INFO,
			"%s: has no pseudo probes, so only the names of functions are compared; build it "
			"with -fpseudo-probe-for-profiling",
			conv_image_path(image));
	struct conv_debuginfo_options options = { .thread_count = request->run.thread_count,
						  .log = &warning_log,
						  .progress = request->run.progress };
	return conv_outline_binary(&assessment->built, image, plain_names, options);
}

static struct conv_error *judge_fit(const struct check_request *request,
				    struct assessment *assessment)
{
	const struct check_inputs *inputs = assessment->inputs;
	/* clang drops the suffixes of unique names if a profile's flags say that it has none. */
	bool drops_suffixes = inputs->profile_has_flags && !profile_has_unique_names(assessment);
	conv_vector_for_each(image, &inputs->binaries)
		CONV_TRY(outline_binary(request, assessment, *image,
					drops_suffixes ? &inputs->outline : NULL));
	CONV_TRY(conv_measure_fit(&inputs->profile, &inputs->outline, &assessment->built,
				  &assessment->fit));
	if (drops_suffixes && binary_shares_unique_names(assessment))
		conv_warn(
			&warning_log, CONV_WEAK_PROFILE,
			"%s: does not say that its hashed names have a .__uniq. suffix, so clang will "
			"not find its static functions; make it without --use-md5, or with `hwpgo convert`",
			inputs->profile_path);
	return judge(request, assessment, CRITERION_STALE, assessment->fit.stale);
}

struct conv_error *examine(const struct check_request *request, const struct check_inputs *inputs,
			   struct assessment *assessment)
{
	assessment->inputs = inputs;
	assessment->passed = true;
	assessment->length_needed = 1;
	assessment->profile =
		inputs->profile_path ? &inputs->profile : &assessment->sampled.sum.profile;
	if (inputs->profile_flaws > 0)
		CONV_TRY(judge(request, assessment, CRITERION_READABLE,
			       (double)inputs->profile_flaws));
	if (inputs->sample_paths.count > 0)
		CONV_TRY(judge_samples(request, assessment));
	/* Counts from addresses are in another unit, and the number of samples says more. */
	if (assessment->sampled.quality.evidence == CONV_FROM_BRANCHES)
		CONV_TRY(judge_depth(request, assessment));
	return inputs->profile_path && inputs->binaries.count > 0 ? judge_fit(request, assessment)
								  : NULL;
}

const char *describe_verdict(const struct verdict *verdict, struct conv_buffer *text)
{
	const struct criterion *criterion = verdict->criterion;
	const char *unit = criterion->is_percentage ? "%" : "";
	conv_buffer_format(text, "%.*f%s %s (at %s %.15g%s)", criterion->is_percentage ? 1 : 0,
			   verdict->value, unit, criterion->meaning,
			   criterion->is_minimum ? "least" : "most", verdict->limit, unit);
	return conv_buffer_text(text);
}

const char *describe_remedy(const struct assessment *assessment, const struct verdict *verdict,
			    struct conv_buffer *text)
{
	if (verdict->criterion->remedy)
		conv_buffer_append_text(text, verdict->criterion->remedy);
	else
		conv_buffer_format(text, "record for longer: at least %.0f times as long",
				   assessment->length_needed);
	return conv_buffer_text(text);
}
