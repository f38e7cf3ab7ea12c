#include "check/samples.h"

#include "profile/name_table.h"

void sampled_binary_deinit(struct sampled_binary *sampled)
{
	free(sampled->path);
	conv_profile_deinit(&sampled->profile);
	*sampled = (struct sampled_binary){ 0 };
}

static struct conv_error *measure(const struct check_request *request,
				  const struct check_inputs *inputs, const struct conv_image *image,
				  struct sampled_binary *sampled)
{
	struct conv_emit_options options = {
		.select = request->binary.options,
		.build = { .thread_count = request->run.thread_count,
			   .log = &warning_log,
			   .progress = request->run.progress },
	};
	sampled_binary_deinit(sampled);
	CONV_TRY(conv_measure_quality(&inputs->counts, &inputs->halves, image, &options,
				      &sampled->profile, &sampled->quality));
	sampled->path = strdup(conv_image_path(image));
	return sampled->path ? NULL : conv_error_no_memory();
}

static struct conv_error *measure_candidate(const struct check_request *request,
					    const struct check_inputs *inputs,
					    const struct conv_candidate *candidate,
					    struct sampled_binary *sampled)
{
	struct conv_image *image;
	CONV_TRY(conv_open_recorded(&request->search.options, candidate->identity, &image));
	struct conv_error *error = measure(request, inputs, image, sampled);
	conv_image_destroy(image);
	return error;
}

/* Fails if there is a profile that lacks the function with the most samples. */
static struct conv_error *check_kinship(const struct check_inputs *inputs,
					const struct sampled_binary *sampled)
{
	if (!inputs->profile_path)
		return NULL;
	const struct conv_profile_node *hottest = sampled->profile.functions.items[0];
	conv_vector_for_each(function, &sampled->profile.functions) {
		if ((*function)->total > hottest->total)
			hottest = *function;
	}
	if (conv_outline_find(&inputs->outline, conv_name_hash(hottest->name)))
		return NULL;
	return conv_error_create(CONV_WRONG_BUILD, "%s: is not what the profile is of",
				 sampled->path);
}

/* Leaves `sampled` empty if no module will do. */
static struct conv_error *measure_recorded(const struct check_request *request,
					   const struct check_inputs *inputs,
					   struct sampled_binary *sampled)
{
	CONV_AUTO_FREE const char **owners =
		(const char **)calloc(inputs->counts.modules.count + 1, sizeof(*owners));
	if (!owners)
		return conv_error_no_memory();
	CONV_AUTO_VECTOR struct conv_candidates candidates = { 0 };
	CONV_TRY(conv_list_candidates(&inputs->counts, owners, &candidates));
	conv_vector_for_each(candidate, &candidates) {
		struct conv_error *error = measure_candidate(request, inputs, candidate, sampled);
		if (!error)
			error = check_kinship(inputs, sampled);
		if (!error || conv_error_kind(error) == CONV_NO_MEMORY ||
		    conv_error_kind(error) == CONV_AMBIGUOUS)
			return error;
		conv_error_destroy(error);
	}
	sampled_binary_deinit(sampled);
	return NULL;
}

static bool may_be_later_build(const struct check_inputs *inputs, const struct conv_error *error)
{
	enum conv_code kind = conv_error_kind(error);
	return inputs->profile_path && (kind == CONV_WRONG_BUILD || kind == CONV_BINARY_ABSENT);
}

struct conv_error *measure_samples(const struct check_request *request,
				   const struct check_inputs *inputs,
				   struct sampled_binary *sampled)
{
	struct conv_error *refusal = NULL;
	if (inputs->binaries.count > 0) {
		refusal = measure(request, inputs, inputs->binaries.items[0], sampled);
		if (!refusal || !may_be_later_build(inputs, refusal))
			return refusal;
	}
	struct conv_error *error = measure_recorded(request, inputs, sampled);
	if (error || sampled->path) {
		conv_error_destroy(refusal);
		return error;
	}
	if (refusal)
		return refusal;
	return conv_error_create(
		CONV_BINARY_ABSENT,
		"%s: none of its binaries was found with debug info%s; name the one "
		"that was run with --binary",
		inputs->sample_paths.items[0],
		inputs->profile_path ? " and the profile's functions" : "");
}
