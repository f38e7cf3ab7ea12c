/* hwpgo count: recordings to a counts file. */
#include "pipeline/result.h"
#include "pipeline/sources.h"
#include "profiles/own_code.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo count -o host1.counts perf.data\n"
	"  hwpgo count --comm app --format text -o - perf.data\n"
	"  perf record -b -o - ./app | hwpgo count -o app.counts -\n"
	"\n"
	"Usage: hwpgo count -o FILE [OPTION]... RECORDING...\n"
	"\n"
	"Counts the samples of every module and event into a small file, for `hwpgo merge` and\n"
	"`hwpgo emit`. It needs no binary. Counts may be given too, and are added.\n"
	"\"-\" is standard input or output.\n";

static const struct option_spec binary_list_options[] = {
	{ "binary", 0, OPTION_LIST, 0, "FILE",
	  "makes --sample-period exact for it; may be repeated" },
	{ 0 },
};

static struct conv_error *count_into(struct result *result, const struct sources *sources,
				     const struct text_list *binaries)
{
	conv_vector_for_each(input, sources->inputs)
		CONV_TRY(result_check_distinct(result, *input, "an input"));
	CONV_CLEANUP(conv_images_deinit) struct conv_images images = { 0 };
	conv_vector_for_each(path, binaries) {
		CONV_TRY(result_check_distinct(result, *path, "the binary"));
		CONV_TRY(conv_images_open_bare(&images, *path));
	}
	CONV_CLEANUP(own_code_deinit) struct own_code code = { .named = &images };
	CONV_CLEANUP(conv_count_set_deinit) struct conv_count_set counts = { 0 };
	CONV_TRY(add_sources(sources, &images, own_code_test(&code), &counts));
	return result_write(result, &counts);
}

enum exit_status run_count(char **arguments)
{
	CONV_CLEANUP(count_request_deinit) struct count_request count = { 0 };
	CONV_CLEANUP(sources_deinit) struct sources sources =
		sources_of(&count.read.inputs, &count);
	CONV_AUTO_VECTOR struct text_list binaries = { 0 };
	CONV_CLEANUP(result_deinit) struct result result = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Recordings", read_options, &count.read },
		{ "Counting", count_options, &count },
		{ "Binaries (optional)", binary_list_options, &binaries },
		{ "Counts as text, with one --binary", text_counts_options, &sources },
		{ "Output", result_options, &result },
		{ "Running", run_options, &run },
		{ 0 },
	};
	struct command_line line = { "count", introduction, groups, .operands = sources.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_run_request(line.verb, &run));
	TRY_STATUS(complete_sources(line.verb, &sources, &run));
	TRY_STATUS(complete_result(line.verb, &result, &run));
	return finish(count_into(&result, &sources, &binaries));
}
