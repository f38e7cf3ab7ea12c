#include "check/inputs.h"

#include "common/output.h"
#include "profile/context.h"
#include "profile/read.h"

void check_inputs_deinit(struct check_inputs *inputs)
{
	conv_resolver_deinit(&inputs->resolver);
	conv_profile_deinit(&inputs->profile);
	conv_outline_deinit(&inputs->outline);
	conv_vector_deinit(&inputs->sample_paths);
	conv_count_set_deinit(&inputs->counts);
	conv_halves_deinit(&inputs->halves);
}

static struct conv_error *check_usable(const struct check_inputs *inputs, const char *name)
{
	if (inputs->profile.functions.count == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: is a profile without any function; record for longer, and convert again",
			name);
	if (inputs->profile.hashed_names && !inputs->profile_has_flags)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: has hashed names, which clang finds only in the extbinary "
			"format; use the profile that this one was made from",
			name);
	return NULL;
}

static struct conv_error *merge_contexts(struct conv_profile *profile)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile contexts = *profile;
	*profile = (struct conv_profile){ 0 };
	return conv_profile_without_contexts(&contexts, profile);
}

/* The readers warn only of what troubles clang. */
static void count_flaw(void *context, const char *code, const char *message)
{
	struct check_inputs *inputs = context;
	inputs->profile_flaws++;
	warning_log.warn(warning_log.context, code, message);
}

static struct conv_error *read_profile(struct check_inputs *inputs, struct input *input,
				       const char *path)
{
	inputs->profile_path = path;
	struct conv_log log = { count_flaw, inputs };
	/* Only a reader that opens the file can tell if it is packed, which clang cannot read. */
	CONV_TRY(conv_file_is_profile(path)
			 ? conv_profile_read(path, &log, &inputs->profile)
			 : conv_profile_read_stream(input->stream, &log, &inputs->profile));
	CONV_TRY(check_usable(inputs, input->stream->name));
	struct conv_profile *profile = &inputs->profile;
	inputs->profile_has_contexts = profile->context_sensitive || profile->pre_inlined;
	inputs->contexts_are_nested = profile->pre_inlined && !profile->context_sensitive;
	if (profile->context_sensitive)
		CONV_TRY(merge_contexts(profile));
	return conv_outline_profile(&inputs->outline, profile);
}

static struct conv_error *read_samples(const struct check_request *request,
				       struct check_inputs *inputs, struct input *input,
				       const char *path)
{
	if (!conv_vector_push(&inputs->sample_paths, path))
		return conv_error_no_memory();
	struct conv_error *error =
		add_source(&request->sources, input, &inputs->resolver, &inputs->counts);
	if (!error || conv_error_kind(error) != CONV_WRONG_KIND)
		return error;
	struct conv_error *fuller = conv_error_create(
		CONV_WRONG_KIND, "%s (nor is it a sample profile)", conv_error_message(error));
	conv_error_destroy(error);
	return fuller;
}

static enum exit_status read_operand(const struct check_request *request,
				     struct check_inputs *inputs, const char *path)
{
	CONV_CLEANUP(input_deinit) struct input input = { 0 };
	struct conv_cursor head = { 0 };
	TRY_STATUS(finish(output_check_distinct("-", path, "an input")));
	TRY_STATUS(finish(input_open_any(&input, path)));
	TRY_STATUS(finish(conv_stream_peek(input.stream, CONV_PROFILE_HEAD_SIZE, &head)));
	bool is_profile = path == request->profile || head.left == 0 ||
			  (input.kind == INPUT_OTHER && conv_starts_as_profile(head));
	if (!is_profile)
		return finish(read_samples(request, inputs, &input, path));
	if (head.left == 0)
		return finish(conv_error_create(
			CONV_WRONG_KIND,
			"%s: is empty; check that the command that wrote it finished",
			input.stream->name));
	if (inputs->profile_path)
		return misuse("check", "%s and %s are both profiles; check one at a time",
			      inputs->profile_path, path);
	inputs->profile_has_flags = conv_starts_as_extbinary(head);
	conv_begin_phase(request->run.progress, "reading the profile", input.stream->name, 0);
	return finish(read_profile(inputs, &input, path));
}

/* Call stacks matter only if the profile is to be made from the samples. */
static enum exit_status read_operands(struct check_request *request, struct check_inputs *inputs)
{
	conv_vector_for_each(path, request->sources.inputs) {
		request->count.options.uses_call_stacks =
			!request->binary.options.ignores_call_stacks && !request->profile &&
			!inputs->profile_path;
		TRY_STATUS(read_operand(request, inputs, *path));
	}
	return STATUS_SUCCESS;
}

static struct conv_error *sort_samples(struct check_inputs *inputs)
{
	conv_vector_sort(&inputs->sample_paths, conv_compare_strings);
	CONV_TRY(check_for_samples(&inputs->sample_paths, &inputs->counts));
	CONV_TRY(conv_count_set_sort(&inputs->halves.sets[0]));
	CONV_TRY(conv_count_set_sort(&inputs->halves.sets[1]));
	return conv_count_set_sort(&inputs->counts);
}

enum exit_status read_check_inputs(struct check_request *request, struct check_inputs *inputs)
{
	inputs->resolver =
		(struct conv_resolver){ PTHREAD_MUTEX_INITIALIZER, request->search.options,
					request->binary.options.match,
					request->binary.paths.count == 0 };
	conv_vector_for_each(path, &request->binary.paths) {
		TRY_STATUS(finish(output_check_distinct("-", *path, "the binary")));
		conv_begin_phase(request->run.progress, "reading symbols", *path, 0);
		TRY_STATUS(finish(conv_resolver_add(&inputs->resolver, *path, true)));
	}
	request->count.options.halves = &inputs->halves;
	TRY_STATUS(read_operands(request, inputs));
	return inputs->sample_paths.count > 0 ? finish(sort_samples(inputs)) : STATUS_SUCCESS;
}
