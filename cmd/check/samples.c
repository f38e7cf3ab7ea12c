#include "check/samples.h"

#include "emit/shared_choice.h"
#include "profile/name_table.h"

struct survey {
	const struct check_request *request;
	const struct check_inputs *inputs;
	struct sampled_binaries *sampled;
	struct conv_emit_options options;
	struct conv_claims claims;
	struct conv_shared_choice choice;
	struct conv_error *refusal; /* of the first named binary that has no samples */
	size_t wanted;		    /* how many binaries to take from the recording, at least */
	struct conv_table seen; /* the GUIDs of the functions that those taken have samples in */
};

void sampled_binaries_deinit(struct sampled_binaries *sampled)
{
	conv_vector_for_each(binary, &sampled->binaries)
		free(binary->path);
	conv_vector_deinit(&sampled->binaries);
	conv_sample_sum_deinit(&sampled->sum);
}

bool has_samples(const struct sampled_binaries *sampled, const char *path)
{
	conv_vector_for_each(binary, &sampled->binaries) {
		if (strcmp(binary->path, path) == 0)
			return true;
	}
	return false;
}

static void survey_deinit(struct survey *survey)
{
	conv_claims_deinit(&survey->claims);
	conv_shared_choice_deinit(&survey->choice);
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
		if (conv_outline_find(&survey->inputs->outline, guid) &&
		    !conv_table_get(&survey->seen, guid))
			return true;
	}
	return false;
}

/* Fails if there is a profile that lacks the hottest function, or has no need of this binary. */
static struct conv_error *check_kinship(const struct survey *survey,
					const struct conv_profile *sampled, const char *path)
{
	const struct check_inputs *inputs = survey->inputs;
	if (!inputs->profile_path)
		return NULL;
	const struct conv_profile_node *hottest = sampled->functions.items[0];
	conv_vector_for_each(function, &sampled->functions) {
		if ((*function)->total > hottest->total)
			hottest = *function;
	}
	if (conv_outline_find(&inputs->outline, conv_name_hash(hottest->name)) &&
	    (survey->wanted > 0 || has_unseen(survey, sampled)))
		return NULL;
	return conv_error_create(CONV_WRONG_BUILD, "%s: is not what the profile is of", path);
}

static struct conv_error *add_binary(struct survey *survey, const struct conv_image *image,
				     bool is_named)
{
	const struct check_inputs *inputs = survey->inputs;
	struct sampled_binaries *sampled = survey->sampled;
	CONV_CLEANUP(conv_sample_sum_deinit) struct conv_sample_sum part = { 0 };
	CONV_TRY(conv_sample_sum_measure(&part, &inputs->counts, &inputs->halves, image,
					 &survey->options));
	if (!is_named)
		CONV_TRY(check_kinship(survey, &part.profile, conv_image_path(image)));
	struct sampled_binary binary = { strdup(conv_image_path(image)), part.samples_kept,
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
	survey->options.select.evidence = part.evidence;
	survey->options.select.keeps_evidence = true;
	CONV_TRY(conv_claims_take(&survey->claims, image, &survey->options.select.match,
				  binary.path));
	return conv_sample_sum_add(&sampled->sum, &part, binary.path);
}

/* A build may name all its binaries, whichever of them the training run used. */
static struct conv_error *add_named(struct survey *survey, const struct conv_image *image)
{
	struct conv_error *error = add_binary(survey, image, true);
	if (!error)
		return NULL;
	enum conv_code kind = conv_error_kind(error);
	bool may_be_later_build = survey->inputs->profile_path &&
				  (kind == CONV_WRONG_BUILD || kind == CONV_BINARY_ABSENT);
	if (!may_be_later_build && kind != CONV_BINARY_ABSENT && kind != CONV_NO_SAMPLES)
		return error;
	survey->wanted += may_be_later_build;
	if (survey->refusal)
		conv_error_destroy(error);
	else
		survey->refusal = error;
	return NULL;
}

static struct conv_error *add_candidate(struct survey *survey,
					const struct conv_candidate *candidate)
{
	CONV_CLEANUP(conv_resolver_deinit) struct conv_resolver resolver = {
		.search = survey->request->search.options
	};
	const struct conv_image *image;
	CONV_TRY(conv_resolver_open(&resolver, candidate->identity, true, &image));
	struct conv_error *error = add_binary(survey, image, false);
	survey->wanted -= !error && survey->wanted > 0;
	return error;
}

/* Passes over the modules that will not do. */
static struct conv_error *add_recorded(struct survey *survey)
{
	CONV_AUTO_VECTOR struct conv_candidates candidates = { 0 };
	CONV_TRY(conv_list_candidates(&survey->inputs->counts, survey->claims.owners, &candidates));
	conv_vector_for_each(candidate, &candidates) {
		if (survey->wanted == 0 && count_unseen(survey) == 0)
			break;
		if (survey->claims.owners[candidate->module])
			continue;
		/* What is wrong with the system's libraries, which are tried too, is no concern. */
		if (survey->wanted == 0)
			survey->options.build.log = NULL;
		struct conv_error *error = add_candidate(survey, candidate);
		if (error && (conv_error_kind(error) == CONV_NO_MEMORY ||
			      (conv_error_kind(error) == CONV_AMBIGUOUS && survey->wanted > 0)))
			return error;
		conv_error_destroy(error);
	}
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
		"that was run with --binary",
		survey->inputs->sample_paths.items[0],
		survey->inputs->profile_path ? " and the profile's functions" : "");
}

/* As `convert` does. If all are later builds, the hottest recorded binary decides instead. */
static struct conv_error *choose_for_named(struct survey *survey)
{
	bool has_owner = false;
	for (size_t i = 0; i < survey->claims.set->modules.count; i++)
		has_owner |= survey->claims.owners[i] != NULL;
	if (!has_owner)
		return NULL;
	CONV_TRY(conv_choose_for_all(&survey->claims, false, &survey->options.select,
				     &survey->choice));
	conv_follow_choice(&survey->choice, &survey->options.select);
	return NULL;
}

static int compare_binaries(const void *left, const void *right)
{
	const struct sampled_binary *a = left;
	const struct sampled_binary *b = right;
	return strcmp(a->path, b->path);
}

struct conv_error *measure_samples(const struct check_request *request,
				   const struct check_inputs *inputs,
				   struct sampled_binaries *sampled)
{
	CONV_CLEANUP(survey_deinit) struct survey survey = {
		.request = request,
		.inputs = inputs,
		.sampled = sampled,
		.options.select = request->binary.options,
		.options.build = { .thread_count = request->run.thread_count,
				   .log = &warning_log,
				   .progress = request->run.progress },
		.wanted = inputs->resolver.named.count == 0,
	};
	survey.options.select.ignores_call_stacks |= inputs->profile_path != NULL;
	CONV_TRY(conv_claims_init(&survey.claims, &inputs->counts, &inputs->resolver.named,
				  &request->binary.options.match));
	survey.options.select.match.owners = survey.claims.owners;
	if (inputs->resolver.named.count > 1)
		CONV_TRY(choose_for_named(&survey));
	conv_vector_for_each(image, &inputs->resolver.named)
		CONV_TRY(add_named(&survey, *image));
	CONV_TRY(add_recorded(&survey));
	if (sampled->binaries.count == 0)
		return explain_absence(&survey);
	if (sampled->binaries.count < inputs->resolver.named.count)
		conv_warn(
			&warning_log, CONV_BINARY_ABSENT,
			"%s: has samples for only %zu of the %zu binaries; if another one ran and "
			"was rebuilt since, give the build that was recorded",
			inputs->sample_paths.items[0], sampled->binaries.count,
			inputs->resolver.named.count);
	conv_vector_sort(&sampled->binaries, compare_binaries);
	sampled->quality = conv_quality_of(&sampled->sum, &inputs->counts, &inputs->halves,
					   survey.claims.owners,
					   inputs->profile_path ? &inputs->outline : NULL);
	return NULL;
}
