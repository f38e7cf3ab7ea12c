#include "analysis/samples.h"

#include "profile/name_table.h"
#include "session/targets.h"

struct examination {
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

static void examination_deinit(struct examination *examination)
{
	conv_targets_deinit(&examination->targets);
	conv_error_destroy(examination->refusal);
	conv_table_deinit(&examination->seen);
}

/* How many functions that ran in the given profile have no samples in the binaries taken so far. */
static size_t count_unseen(const struct examination *examination)
{
	const struct conv_profile *profile = &examination->inputs->profile;
	size_t count = 0;
	conv_vector_for_each(function, &profile->functions) {
		uint64_t guid = conv_profile_name_hash(profile, (*function)->name);
		count += (*function)->total > 0 && !conv_table_get(&examination->seen, guid);
	}
	return count;
}

static bool has_unseen(const struct examination *examination, const struct conv_profile *sampled)
{
	conv_vector_for_each(function, &sampled->functions) {
		uint64_t guid = conv_name_hash((*function)->name);
		if (conv_outline_find(examination->given, guid) &&
		    !conv_table_get(&examination->seen, guid))
			return true;
	}
	return false;
}

/* Fails if there is a profile that lacks the hottest function, or has no need of this binary. */
static struct conv_error *check_same_program(const struct examination *examination,
					     const struct conv_profile *sampled, const char *path)
{
	if (!examination->inputs->profile_path)
		return NULL;
	const struct conv_profile_node *hottest = sampled->functions.items[0];
	conv_vector_for_each(function, &sampled->functions) {
		if ((*function)->total > hottest->total)
			hottest = *function;
	}
	if (conv_outline_find(examination->given, conv_name_hash(hottest->name)) &&
	    (examination->wanted > 0 || has_unseen(examination, sampled)))
		return NULL;
	return conv_error_create(CONV_WRONG_BUILD, "%s: is not what the profile is of", path);
}

static struct conv_error *add_binary(struct examination *examination)
{
	struct conv_targets *targets = &examination->targets;
	struct conv_sampled_binaries *sampled = examination->sampled;
	CONV_TRY(conv_targets_open(targets));
	const struct conv_image *image = targets->image;
	/* What is wrong with the system's libraries, which are tried too, is no concern. */
	if (targets->candidate && examination->wanted == 0)
		targets->options.build.log = NULL;
	CONV_CLEANUP(conv_sample_sum_deinit) struct conv_sample_sum part = { 0 };
	const struct conv_inputs *inputs = examination->inputs;
	CONV_TRY(targets->session->debug_info == CONV_DEBUG_INFO_NEEDED
			 ? conv_sample_sum_measure(&part, &inputs->counts, &inputs->halves, image,
						   &targets->options)
			 : conv_sample_sum_measure_flow(&part, &inputs->counts, image,
							&targets->options));
	if (targets->candidate)
		CONV_TRY(check_same_program(examination, &part.profile, conv_image_path(image)));
	struct conv_sampled_binary binary = { strdup(conv_image_path(image)), part.samples_kept,
					      part.code, part.balance, part.thinness };
	if (!binary.path || !conv_vector_push(&sampled->binaries, binary)) {
		free(binary.path);
		return conv_error_no_memory();
	}
	conv_vector_for_each(function, &part.profile.functions) {
		if ((*function)->total > 0 &&
		    !conv_table_set(&examination->seen, conv_name_hash((*function)->name), 1))
			return conv_error_no_memory();
	}
	/* Counts from branches and from addresses are in different units. */
	targets->common.select.evidence = part.evidence;
	targets->common.select.keeps_evidence = true;
	examination->wanted -= targets->candidate && examination->wanted > 0;
	CONV_TRY(conv_targets_take(targets, binary.path));
	return conv_sample_sum_add(&sampled->sum, &part, binary.path);
}

/* A build may name all its binaries, whichever of them the training run used. */
static struct conv_error *pass_over(struct examination *examination, struct conv_error *fault)
{
	enum conv_code kind = conv_error_kind(fault);
	if (examination->targets.candidate)
		return kind == CONV_AMBIGUOUS && examination->wanted > 0
			       ? fault
			       : conv_keep_if_fatal(fault);
	bool may_be_later_build = examination->inputs->profile_path &&
				  (kind == CONV_WRONG_BUILD || kind == CONV_BINARY_ABSENT);
	if (!may_be_later_build && kind != CONV_BINARY_ABSENT && kind != CONV_NO_SAMPLES)
		return fault;
	examination->wanted += may_be_later_build;
	examination->refusal = conv_first_error(examination->refusal, fault);
	return NULL;
}

static struct conv_error *explain_absence(struct examination *examination)
{
	struct conv_error *refusal = examination->refusal;
	examination->refusal = NULL;
	if (refusal)
		return refusal;
	return conv_error_create(CONV_BINARY_ABSENT,
				 "%s: none of its binaries was found%s%s; name the one "
				 "that was run with {binary}",
				 examination->inputs->sample_paths.items[0],
				 examination->targets.session->debug_info == CONV_DEBUG_INFO_NEEDED
					 ? " with debug info"
					 : "",
				 examination->inputs->profile_path ? " and the profile's functions"
								   : "");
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
	CONV_CLEANUP(examination_deinit) struct examination examination = {
		.targets = { .session = session, .common = session->emit, .keeps_one_unit = true },
		.inputs = inputs,
		.given = given,
		.sampled = sampled,
		.wanted = named_count == 0,
	};
	examination.targets.common.select.ignores_call_stacks |= inputs->profile_path != NULL;
	/* The functions of the samples must have the names that they have in the profile. */
	struct conv_build_options *build = &examination.targets.common.build;
	build->gcov_version = inputs->profile.gcov_version;
	build->is_for_gcc = build->gcov_version != 0;
	build->ignores_probes |= build->is_for_gcc;
	CONV_TRY(conv_targets_begin(&examination.targets));
	while (conv_targets_next(&examination.targets,
				 examination.wanted > 0 || count_unseen(&examination) > 0)) {
		struct conv_error *fault = add_binary(&examination);
		if (fault)
			CONV_TRY(pass_over(&examination, fault));
	}
	if (sampled->binaries.count == 0)
		return explain_absence(&examination);
	if (sampled->binaries.count < named_count)
		conv_warn(
			session->log, CONV_BINARY_ABSENT,
			"%s: has samples for only %zu of the %zu binaries; if another one ran and "
			"was rebuilt since, give the build that was recorded",
			inputs->sample_paths.items[0], sampled->binaries.count, named_count);
	conv_vector_sort(&sampled->binaries, compare_binaries);
	sampled->quality = conv_quality_of(&sampled->sum, &inputs->counts, &inputs->halves,
					   examination.targets.ownership.owners,
					   inputs->profile_path ? given : NULL);
	return NULL;
}
