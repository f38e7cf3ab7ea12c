#include "analysis/samples.h"

#include "profile/name_table.h"
#include "session/targets.h"

struct survey {
	struct conv_targets targets;
	const struct conv_inputs *inputs;
	const struct conv_outline *given;
	struct conv_sampled_binaries *sampled;
	struct conv_error *refusal; /* of the first named binary that has no samples */
	size_t wanted;		    /* how many binaries to take from the recording, at least */
	struct conv_table seen; /* the GUIDs of the functions that those taken have samples in */
};

void conv_sampled_binaries_deinit(struct conv_sampled_binaries *sampled)
{
	conv_vector_for_each(binary, &sampled->binaries)
		free(binary->path);
	conv_vector_deinit(&sampled->binaries);
	conv_sample_sum_deinit(&sampled->sum);
}

bool conv_has_samples(const struct conv_sampled_binaries *sampled, const char *path)
{
	conv_vector_for_each(binary, &sampled->binaries) {
		if (strcmp(binary->path, path) == 0)
			return true;
	}
	return false;
}

static void survey_deinit(struct survey *survey)
{
	conv_targets_deinit(&survey->targets);
	conv_error_destroy(survey->refusal);
	conv_table_deinit(&survey->seen);
}

/* How many functions that ran in the given profile have no samples in the binaries taken so far. */
static size_t count_unseen(const struct survey *survey)
{
	const struct conv_profile *profile = &survey->inputs->profile;
	size_t count = 0;
	conv_vector_for_each(function, &profile->functions) {
		uint64_t guid = conv_profile_name_hash(profile, (*function)->name);
		count += (*function)->total > 0 && !conv_table_get(&survey->seen, guid);
	}
	return count;
}

static bool has_unseen(const struct survey *survey, const struct conv_profile *sampled)
{
	conv_vector_for_each(function, &sampled->functions) {
		uint64_t guid = conv_name_hash((*function)->name);
		if (conv_outline_find(survey->given, guid) && !conv_table_get(&survey->seen, guid))
			return true;
	}
	return false;
}

/* Fails if there is a profile that lacks the hottest function, or has no need of this binary. */
static struct conv_error *check_kinship(const struct survey *survey,
					const struct conv_profile *sampled, const char *path)
{
	if (!survey->inputs->profile_path)
		return NULL;
	const struct conv_profile_node *hottest = sampled->functions.items[0];
	conv_vector_for_each(function, &sampled->functions) {
		if ((*function)->total > hottest->total)
			hottest = *function;
	}
	if (conv_outline_find(survey->given, conv_name_hash(hottest->name)) &&
	    (survey->wanted > 0 || has_unseen(survey, sampled)))
		return NULL;
	return conv_error_create(CONV_WRONG_BUILD, "%s: is not what the profile is of", path);
}

static struct conv_error *add_binary(struct survey *survey)
{
	struct conv_targets *targets = &survey->targets;
	struct conv_sampled_binaries *sampled = survey->sampled;
	CONV_TRY(conv_targets_open(targets));
	const struct conv_image *image = targets->image;
	/* What is wrong with the system's libraries, which are tried too, is no concern. */
	if (targets->candidate && survey->wanted == 0)
		targets->options.build.log = NULL;
	CONV_CLEANUP(conv_sample_sum_deinit) struct conv_sample_sum part = { 0 };
	CONV_TRY(conv_sample_sum_measure(&part, &survey->inputs->counts, &survey->inputs->halves,
					 image, &targets->options));
	if (targets->candidate)
		CONV_TRY(check_kinship(survey, &part.profile, conv_image_path(image)));
	struct conv_sampled_binary binary = { strdup(conv_image_path(image)), part.samples_kept,
					      part.code, part.balance };
	if (!binary.path || !conv_vector_push(&sampled->binaries, binary)) {
		free(binary.path);
		return conv_error_no_memory();
	}
	conv_vector_for_each(function, &part.profile.functions) {
		if ((*function)->total > 0 &&
		    !conv_table_set(&survey->seen, conv_name_hash((*function)->name), 1))
			return conv_error_no_memory();
	}
	/* Counts from branches and from addresses are in different units. */
	targets->common.select.evidence = part.evidence;
	targets->common.select.keeps_evidence = true;
	survey->wanted -= targets->candidate && survey->wanted > 0;
	CONV_TRY(conv_targets_take(targets, binary.path));
	return conv_sample_sum_add(&sampled->sum, &part, binary.path);
}

/* A build may name all its binaries, whichever of them the training run used. */
static struct conv_error *pass_over(struct survey *survey, struct conv_error *fault)
{
	enum conv_code kind = conv_error_kind(fault);
	if (survey->targets.candidate)
		return kind == CONV_AMBIGUOUS && survey->wanted > 0 ? fault
								    : conv_keep_if_fatal(fault);
	bool may_be_later_build = survey->inputs->profile_path &&
				  (kind == CONV_WRONG_BUILD || kind == CONV_BINARY_ABSENT);
	if (!may_be_later_build && kind != CONV_BINARY_ABSENT && kind != CONV_NO_SAMPLES)
		return fault;
	survey->wanted += may_be_later_build;
	survey->refusal = conv_first_error(survey->refusal, fault);
	return NULL;
}

static struct conv_error *explain_absence(struct survey *survey)
{
	struct conv_error *refusal = survey->refusal;
	survey->refusal = NULL;
	if (refusal)
		return refusal;
	return conv_error_create(
		CONV_BINARY_ABSENT,
		"%s: none of its binaries was found with debug info%s; name the one "
		"that was run with {binary}",
		survey->inputs->sample_paths.items[0],
		survey->inputs->profile_path ? " and the profile's functions" : "");
}

static int compare_binaries(const void *left, const void *right)
{
	const struct conv_sampled_binary *a = left;
	const struct conv_sampled_binary *b = right;
	return strcmp(a->path, b->path);
}

struct conv_error *conv_measure_samples(struct conv_session *session,
					const struct conv_outline *given,
					struct conv_sampled_binaries *sampled)
{
	const struct conv_inputs *inputs = &session->inputs;
	size_t named_count = session->resolver.named.count;
	CONV_CLEANUP(survey_deinit) struct survey survey = {
		.targets = { .session = session, .common = session->emit, .keeps_one_unit = true },
		.inputs = inputs,
		.given = given,
		.sampled = sampled,
		.wanted = named_count == 0,
	};
	survey.targets.common.select.ignores_call_stacks |= inputs->profile_path != NULL;
	CONV_TRY(conv_targets_begin(&survey.targets));
	while (conv_targets_next(&survey.targets, survey.wanted > 0 || count_unseen(&survey) > 0)) {
		struct conv_error *fault = add_binary(&survey);
		if (fault)
			CONV_TRY(pass_over(&survey, fault));
	}
	if (sampled->binaries.count == 0)
		return explain_absence(&survey);
	if (sampled->binaries.count < named_count)
		conv_warn(
			session->log, CONV_BINARY_ABSENT,
			"%s: has samples for only %zu of the %zu binaries; if another one ran and "
			"was rebuilt since, give the build that was recorded",
			inputs->sample_paths.items[0], sampled->binaries.count, named_count);
	conv_vector_sort(&sampled->binaries, compare_binaries);
	sampled->quality =
		conv_quality_of(&sampled->sum, &inputs->counts, &inputs->halves,
				survey.targets.claims.owners, inputs->profile_path ? given : NULL);
	return NULL;
}
