#include "check/assessment.h"

#include <math.h>

#include "check/depth.h"
#include "check/flags.h"
#include "profile/context.h"

/* No more can be told from a handful of samples. */
#define LENGTH_NEEDED_MAX 1e6

void assessment_deinit(struct assessment *assessment)
{
	sampled_binaries_deinit(&assessment->sampled);
	conv_profile_deinit(&assessment->plain);
	conv_outline_deinit(&assessment->outline);
	fitting_deinit(&assessment->fitting);
	conv_vector_deinit(&assessment->verdicts);
}

static double length_needed(enum criterion_id id, double value, double limit)
{
	double length =
		id == CRITERION_AGREEMENT ? conv_length_for_agreement(value, limit) : limit / value;
	return ceil(CONV_MIN(length, LENGTH_NEEDED_MAX));
}

/* The value is rounded as it is shown, so that the verdict never contradicts it. */
static struct verdict verdict_on(const struct check_request *request, enum criterion_id id,
				 struct finding finding)
{
	const struct criterion *criterion = &criteria[id];
	struct verdict verdict = {
		.criterion = criterion,
		.value = criterion->is_percentage ? round(finding.value * 10) / 10
						  : round(finding.value),
		.binary = finding.binary,
		.limit = request->limits[id],
		.remedy = criterion->remedy,
	};
	verdict.passed = criterion->is_minimum ? verdict.value >= verdict.limit
					       : verdict.value <= verdict.limit;
	return verdict;
}

static struct conv_error *add_verdict(struct assessment *assessment, struct verdict verdict)
{
	assessment->passed &= verdict.passed;
	return conv_vector_push(&assessment->verdicts, verdict) ? NULL : conv_error_no_memory();
}

static struct conv_error *judge(const struct check_request *request, struct assessment *assessment,
				enum criterion_id id, double value)
{
	struct verdict verdict = verdict_on(request, id, (struct finding){ .value = value });
	if (!verdict.passed && !verdict.remedy)
		assessment->length_needed = fmax(assessment->length_needed,
						 fmax(2, length_needed(id, value, verdict.limit)));
	return add_verdict(assessment, verdict);
}

static const char *const remedies_for_losses[CONV_LOSS_COUNT] = {
	[CONV_LOST_BY_RECORDER] = "the recorder lost them; record with a longer period",
	[CONV_LOST_IN_OTHER_BUILD] =
		"they are in another build; name that one too, or record only this one",
	[CONV_LOST_IN_ANONYMOUS_CODE] =
		"they are in memory without a file; record a run that leaves its code where it was "
		"loaded, or raise --max-lost if the program generates code",
	[CONV_LOST_UNMAPPED] = "no recorded mapping covers them; record the program from its "
			       "start, and for script text use `perf script --show-mmap-events`",
	[CONV_LOST_AS_MISFITS] = "they do not fit the code; give the binary that was run, and "
				 "record every kind of branch",
	[CONV_LOST_TO_PROFILE] = "it lacks their functions; convert this recording, and name "
				 "each of these binaries",
};

/* That of the binary at `path`, or if that is NULL, of the one that lacks the most lines. */
static enum conv_producer_kind compiler_at_fault(const struct sampled_binaries *sampled,
						 const char *path)
{
	struct conv_code_tally worst = { 0 };
	conv_vector_for_each(binary, &sampled->binaries) {
		if (path ? binary->path == path : binary->code.without_lines > worst.without_lines)
			worst = binary->code;
	}
	return worst.compiler;
}

static struct conv_error *judge_losses(const struct check_request *request,
				       struct assessment *assessment)
{
	const struct sampled_binaries *sampled = &assessment->sampled;
	const double *losses = sampled->quality.losses;
	struct finding lost = { .value = sampled->quality.lost };
	struct finding without_lines = { .value = sampled->quality.without_lines };
	double all = (double)sampled->sum.code.counted;
	conv_vector_for_each(binary, &sampled->binaries) {
		struct conv_code_tally code = binary->code;
		consider_binary(&lost, binary->path, (double)code.misfits, (double)code.counted,
				all);
		consider_binary(&without_lines, binary->path, (double)code.without_lines,
				(double)(code.counted - code.misfits),
				all - (double)sampled->sum.code.misfits);
	}
	enum conv_loss cause = CONV_LOST_AS_MISFITS;
	for (enum conv_loss each = 0; !lost.binary && each < CONV_LOSS_COUNT; each++)
		cause = losses[each] > losses[cause] ? each : cause;
	struct verdict verdict = verdict_on(request, CRITERION_LOST, lost);
	verdict.remedy = remedies_for_losses[cause];
	CONV_TRY(add_verdict(assessment, verdict));
	verdict = verdict_on(request, CRITERION_WITHOUT_LINES, without_lines);
	if (sampled->sum.profile.probe_based)
		verdict.remedy = "compile all hot code with -g -fpseudo-probe-for-profiling";
	else
		verdict.flags = conv_debug_flags_of(compiler_at_fault(sampled, verdict.binary));
	return add_verdict(assessment, verdict);
}

/* Without branches, or without calls among them, there is nothing to compare. */
static struct conv_error *judge_balance(const struct check_request *request,
					struct assessment *assessment)
{
	struct conv_balance all = assessment->sampled.sum.balance;
	if (all.calls <= 0)
		return NULL;
	struct finding unbalanced = { .value = 100 * all.surplus / all.calls };
	conv_vector_for_each(binary, &assessment->sampled.binaries)
		consider_binary(&unbalanced, binary->path, binary->balance.surplus,
				binary->balance.calls, all.calls);
	return add_verdict(assessment, verdict_on(request, CRITERION_UNBALANCED, unbalanced));
}

static struct conv_error *judge_samples(const struct check_request *request,
					struct assessment *assessment)
{
	CONV_TRY(measure_samples(request, assessment->inputs, &assessment->sampled));
	const struct conv_quality *quality = &assessment->sampled.quality;
	CONV_TRY(judge(request, assessment, CRITERION_SAMPLES, (double)quality->samples_kept));
	if (quality->has_agreement)
		CONV_TRY(judge(request, assessment, CRITERION_AGREEMENT, quality->agreement));
	CONV_TRY(judge_balance(request, assessment));
	return judge_losses(request, assessment);
}

/* A scale need not be guessed if the samples show that the counts are of their own size. */
static bool may_be_scaled(const struct assessment *assessment)
{
	if (assessment->sampled.binaries.count == 0 || assessment->inputs->counts.is_scaled)
		return true;
	return conv_profile_depth(assessment->profile, false).counts >
	       2 * conv_profile_depth(&assessment->sampled.sum.profile, false).counts;
}

/* The number of sampled addresses says more, unless the profile was made from far fewer. */
static bool needs_depth(const struct assessment *assessment)
{
	const struct sampled_binaries *sampled = &assessment->sampled;
	if (sampled->quality.evidence != CONV_FROM_ADDRESSES)
		return sampled->quality.evidence == CONV_FROM_BRANCHES;
	return 2 * conv_profile_depth(assessment->profile, true).counts <
	       conv_profile_depth(&sampled->sum.profile, true).counts;
}

static struct conv_error *judge_depth(const struct check_request *request,
				      struct assessment *assessment)
{
	struct conv_depth depth =
		conv_profile_depth(assessment->profile, may_be_scaled(assessment));
	assessment->is_estimate = depth.samples > 0;
	if (assessment->is_estimate && assessment->sampled.binaries.count == 0)
		CONV_TRY(judge(request, assessment, CRITERION_SAMPLES, depth.samples));
	CONV_TRY(judge(request, assessment, CRITERION_SUM, depth.counts));
	return judge(request, assessment, CRITERION_DEPTH, depth.typical_count);
}

static struct verdict verdict_on_fit(const struct check_request *request,
				     const struct fitting *fitting)
{
	struct verdict verdict = verdict_on(request, CRITERION_STALE, fitting->stale);
	if (fitting->fit.shares[CONV_FAULT_UNREACHABLE] <= fitting->stale.value / 2)
		return verdict;
	const struct conv_misfit *worst = fitting->fit.misfits.items;
	while (worst->fault != CONV_FAULT_UNREACHABLE)
		worst++;
	verdict.remedy = conv_lookup_remedy(worst->name);
	return verdict;
}

static struct conv_error *measure_given_fit(const struct check_request *request,
					    struct assessment *assessment)
{
	const struct check_inputs *inputs = assessment->inputs;
	struct fitting *fitting = &assessment->fitting;
	/* clang drops the suffixes of unique names if a profile's flags say that it has none. */
	bool drops_suffixes = inputs->profile_has_flags && !profile_has_unique_names(assessment);
	conv_vector_for_each(image, &inputs->resolver.named)
		CONV_TRY(fitting_add_binary(fitting, request, *image, &inputs->profile,
					    drops_suffixes ? &inputs->outline : NULL));
	CONV_TRY(measure_fit(fitting, &inputs->profile, &inputs->outline));
	if (drops_suffixes && binary_shares_unique_names(assessment))
		conv_warn(
			&warning_log, CONV_WEAK_PROFILE,
			"%s: does not say that its hashed names have a .__uniq. suffix, so clang will "
			"not find its static functions; make it without --use-md5, or with `hwpgo convert`",
			inputs->profile_path);
	return NULL;
}

/* A named binary without samples may be a later build. Others that cannot be read do no harm. */
static struct conv_error *outline_if_one_is_unsampled(const struct check_request *request,
						      struct assessment *assessment,
						      const struct conv_profile *profile)
{
	const struct conv_images *named = &assessment->inputs->resolver.named;
	if (named->count <= assessment->sampled.binaries.count)
		return NULL;
	conv_vector_for_each(image, named) {
		struct conv_error *error =
			fitting_add_binary(&assessment->fitting, request, *image, profile, NULL);
		if (error && (conv_error_kind(error) == CONV_NO_MEMORY ||
			      has_samples(&assessment->sampled, conv_image_path(*image))))
			return error;
		conv_error_destroy(error);
	}
	return NULL;
}

static struct conv_error *measure_sampled_fit(const struct check_request *request,
					      struct assessment *assessment)
{
	const struct conv_profile *profile = assessment->profile;
	if (profile->context_sensitive) {
		CONV_TRY(conv_profile_without_contexts(profile, &assessment->plain));
		profile = &assessment->plain;
	}
	CONV_TRY(conv_outline_profile(&assessment->outline, profile));
	CONV_TRY(outline_if_one_is_unsampled(request, assessment, profile));
	return measure_fit(&assessment->fitting, profile, &assessment->outline);
}

/* Short of a profile and a binary, the fit is not fully known, and only a failure is listed. */
static struct conv_error *judge_fit(const struct check_request *request,
				    struct assessment *assessment)
{
	const struct check_inputs *inputs = assessment->inputs;
	CONV_TRY(inputs->profile_path ? measure_given_fit(request, assessment)
				      : measure_sampled_fit(request, assessment));
	struct verdict verdict = verdict_on_fit(request, &assessment->fitting);
	if (!verdict.passed || (inputs->profile_path && inputs->resolver.named.count > 0))
		return add_verdict(assessment, verdict);
	assessment->fitting.fit.misfits.count = 0;
	return NULL;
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
	if (needs_depth(assessment))
		CONV_TRY(judge_depth(request, assessment));
	return judge_fit(request, assessment);
}

const char *describe_verdict(const struct verdict *verdict, struct conv_buffer *text)
{
	const struct criterion *criterion = verdict->criterion;
	const char *unit = criterion->is_percentage ? "%" : "";
	if (verdict->binary)
		conv_buffer_format(text, "for %s, ", verdict->binary);
	conv_buffer_format(text, "%.*f%s %s (at %s %.15g%s)", criterion->is_percentage ? 1 : 0,
			   verdict->value, unit, criterion->meaning,
			   criterion->is_minimum ? "least" : "most", verdict->limit, unit);
	return conv_buffer_text(text);
}

const char *describe_remedy(const struct assessment *assessment, const struct verdict *verdict,
			    struct conv_buffer *text)
{
	if (verdict->remedy)
		conv_buffer_format(text, "%s%s", verdict->remedy,
				   verdict->flags ? verdict->flags : "");
	else
		conv_buffer_format(text, "record for longer: at least %.0f times as long",
				   assessment->length_needed);
	return conv_buffer_text(text);
}
