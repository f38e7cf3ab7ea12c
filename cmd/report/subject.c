#include "report/subject.h"

#include "common/counting.h"
#include "common/summary.h"
#include "pipeline/input.h"
#include "profile/read.h"
#include "report/plain.h"

void subject_deinit(struct subject *subject)
{
	conv_hotspots_deinit(&subject->hotspots);
	conv_places_deinit(&subject->places);
	conv_vector_deinit(&subject->recordings);
	conv_emit_summary_deinit(&subject->summary);
	conv_count_set_deinit(&subject->counts);
	conv_profile_deinit(&subject->profile);
}

struct conv_error *refuse_filter(const struct read_request *read, const char *name)
{
	if (!has_filter(read))
		return NULL;
	return conv_error_create(
		CONV_UNSUPPORTED,
		"%s: knows no processes or times; give --pid, --comm and --time only "
		"with recordings",
		name);
}

static struct conv_error *add_profile(struct subject *subject, struct input *input,
				      const char *name)
{
	if (subject->has_profile)
		return conv_error_create(
			CONV_AMBIGUOUS,
			"%s: is a second profile; compare two with --diff OLD NEW, or "
			"add them up with `llvm-profdata merge --sample`",
			name);
	subject->has_profile = true;
	subject->name = name;
	CONV_TRY(conv_profile_read_stream(input->stream, &warning_log, &subject->profile));
	return conv_profile_make_plain(&subject->profile);
}

static struct conv_error *add_recording(struct subject *subject, struct input *input,
					const char *path,
					const struct conv_collect_options *options)
{
	if (strcmp(path, "-") == 0 || !conv_stream_can_rewind(input->stream))
		subject->piped_recording = path;
	else if (!conv_vector_push(&subject->recordings, path))
		return conv_error_no_memory();
	CONV_TRY(conv_count_set_agree_on_scale(&subject->counts, false, path));
	return conv_collect(&input->stream, options, &subject->counts);
}

static struct conv_error *add_input(struct subject *subject, const char *path,
				    const struct report_request *request,
				    const struct conv_collect_options *options)
{
	const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
	/* The order of the inputs changes nothing. */
	if (!subject->name || (!subject->has_profile && strcmp(name, subject->name) < 0))
		subject->name = name;
	CONV_CLEANUP(input_deinit) struct input input = { 0 };
	CONV_TRY(input_open_any(&input, path));
	struct conv_cursor head;
	CONV_TRY(conv_stream_peek(input.stream, CONV_PROFILE_HEAD_SIZE, &head));
	if (head.left == 0)
		return conv_error_create(CONV_WRONG_KIND,
					 "%s: is empty; give a profile, a recording or counts",
					 name);
	bool is_profile = conv_starts_as_profile(head);
	if (!is_profile && !request->binary_path)
		return conv_error_create(
			CONV_WRONG_KIND,
			"%s: is not an LLVM sample profile; for a recording or counts, "
			"name the binary with --binary FILE",
			name);
	subject->has_counts |= !is_profile;
	if (!is_profile && input.kind == INPUT_OTHER)
		return add_recording(subject, &input, path, options);

	conv_begin_phase(request->run.progress,
			 is_profile ? "reading the profile" : "reading counts", name, 0);
	if (is_profile)
		return add_profile(subject, &input, name);
	CONV_TRY(refuse_filter(&request->read, name));
	CONV_TRY(input_require_whole(&input));
	return input_add_counts(&input, 1, &subject->counts);
}

struct conv_error *subject_read(struct subject *subject, const struct text_list *inputs,
				struct conv_resolver *resolver,
				const struct report_request *request)
{
	struct conv_collect_options options = {
		.read = request->read.options,
		.uses_call_stacks = !request->binary.options.ignores_call_stacks,
		.resolver = resolver
	};
	conv_vector_for_each(path, inputs)
		CONV_TRY(add_input(subject, *path, request, &options));
	if (!subject->has_counts)
		return NULL;
	conv_vector_sort(&subject->recordings, conv_compare_strings);
	CONV_TRY(check_for_samples(inputs, &subject->counts));
	return conv_count_set_sort(&subject->counts);
}

static struct conv_error *account(const struct conv_count_set *counts,
				  const struct conv_image *image,
				  const struct conv_select_options *options,
				  struct conv_emit_summary *summary)
{
	CONV_CLEANUP(conv_selection_deinit) struct conv_selection selection = { 0 };
	CONV_TRY(conv_select(counts, image, options, &selection));
	return conv_account(&selection, conv_image_path(image), summary);
}

/* The account is of one binary, and lists the others as modules. */
static const struct conv_image *most_sampled(const struct conv_count_set *counts,
					     const struct conv_images *images,
					     struct conv_select_options options)
{
	const struct conv_image *best = images->items[0];
	uint64_t most = 0;
	options.log = NULL;
	conv_vector_for_each(image, images) {
		CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
		conv_error_destroy(account(counts, *image, &options, &summary));
		if (summary.kept > most) {
			best = *image;
			most = summary.kept;
		}
	}
	return best;
}

struct conv_error *subject_convert(struct subject *subject, const struct conv_images *images,
				   const struct report_request *request)
{
	if (!subject->has_counts)
		return NULL;
	if (!subject->has_profile && request->binary.paths.count > 1)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: is not a profile, which a report of several binaries needs; "
			"make one with `hwpgo convert`, or give one --binary",
			subject->name);
	struct conv_emit_options options = {
		.select = request->binary.options,
		.build = { .thread_count = request->run.thread_count,
			   .log = &warning_log,
			   .progress = request->run.progress },
	};
	const struct conv_image *image =
		images->count > 1 ? most_sampled(&subject->counts, images, options.select)
				  : images->items[0];
	struct conv_error *error =
		subject->has_profile
			? account(&subject->counts, image, &options.select, &subject->summary)
			: conv_emit(&subject->counts, image, &options, &subject->profile,
				    &subject->summary);
	print_summary(&subject->summary);
	return error ? error : conv_profile_make_plain(&subject->profile);
}

struct conv_error *subject_find_hotspots(struct subject *subject, const struct conv_images *images,
					 const struct debuginfo_list *debuginfos)
{
	for (size_t i = 0; i < images->count; i++)
		CONV_TRY(conv_places_find(&subject->places, &subject->profile, images->items[i],
					  debuginfos->items[i]));
	CONV_TRY(conv_hotspots_find(&subject->hotspots, &subject->profile, &subject->places));
	if (subject->hotspots.total > 0)
		return NULL;
	return conv_error_create(CONV_NO_SAMPLES,
				 "%s: has no count above zero; record a longer run and convert it",
				 subject->name);
}
