#include "pipeline/sources.h"

#include "pipeline/input.h"

const struct option_spec text_counts_options[] = {
	{ "unsymbolized-profile", 0, OPTION_LIST, offsetof(struct sources, text_counts), "FILE",
	  "counts as text, from llvm-profgen, AutoFDO or simpleperf", .is_advanced = true },
	{ "use-offset", 0, OPTION_FLAG, offsetof(struct sources, uses_offsets), NULL,
	  "with =0, an unsymbolized profile has link addresses", .is_advanced = true },
	{ 0 },
};

void sources_deinit(struct sources *sources)
{
	conv_vector_deinit(&sources->text_counts);
	conv_vector_deinit(sources->inputs);
}

enum exit_status complete_sources(const char *verb, struct sources *sources,
				  const struct run_request *run)
{
	sources->progress = run->progress;
	conv_vector_for_each(path, &sources->text_counts) {
		if (!conv_vector_push(sources->inputs, *path))
			return finish(conv_error_no_memory());
	}
	if (sources->count)
		return complete_count_request(verb, sources->count, run);
	if (sources->inputs->count == 0)
		return misuse(verb, "name a counts file, from `hwpgo count`");
	return check_standard_input(verb, sources->inputs);
}

static bool scales(const struct count_request *count)
{
	return count && (count->options.period > 0 || count->options.uses_recorded_period);
}

static struct conv_error *add_counted(const struct sources *sources, struct input *input,
				      bool is_text, struct conv_resolver *binaries,
				      struct conv_count_set *counts)
{
	CONV_TRY(input_require_whole(input));
	const char *name = input->stream->name;
	conv_begin_phase(sources->progress, "reading counts", name, 0);
	if (sources->count && has_filter(&sources->count->read))
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: holds counts, which know no processes or times; give --pid, --comm "
			"and --time when counting the recording",
			name);
	if (input->kind == INPUT_COUNTS || (!is_text && input->kind != INPUT_TEXT_COUNTS))
		return input_add_counts(input, 1, counts);

	struct conv_text_counts_options options = sources->text_options;
	options.resolver = binaries;
	options.uses_offsets = sources->uses_offsets;
	options.log = &warning_log;
	return conv_text_counts_add(input->stream, &options, counts);
}

struct conv_error *add_source(const struct sources *sources, struct input *input,
			      struct conv_resolver *binaries, struct conv_count_set *counts)
{
	if (input->kind != INPUT_OTHER)
		return add_counted(sources, input, false, binaries, counts);
	CONV_TRY(
		conv_count_set_agree_on_scale(counts, scales(sources->count), input->stream->name));
	struct conv_collect_options options = sources->count->options;
	options.resolver = binaries;
	return conv_collect(&input->stream, &options, counts);
}

struct conv_error *add_sources(const struct sources *sources, struct conv_resolver *binaries,
			       struct conv_count_set *counts)
{
	const struct text_list *inputs = sources->inputs;
	bool has_recording = false;
	for (size_t i = 0; i < inputs->count; i++) {
		const char *path = inputs->items[i];
		bool is_text = i >= inputs->count - sources->text_counts.count;
		bool may_be_recording = sources->count && !is_text;
		CONV_CLEANUP(input_deinit) struct input input = { 0 };
		CONV_TRY(may_be_recording ? input_open_any(&input, path)
					  : input_open(&input, path));
		has_recording |= may_be_recording && input.kind == INPUT_OTHER;
		CONV_TRY(may_be_recording
				 ? add_source(sources, &input, binaries, counts)
				 : add_counted(sources, &input, is_text, binaries, counts));
	}
	if (scales(sources->count) && !has_recording)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: holds counts, which cannot be scaled afterwards; give --sample-period "
			"when counting the recording",
			inputs->items[0]);
	CONV_TRY(check_for_samples(inputs, counts));
	return conv_count_set_sort(counts);
}
