/* hwpgo count: recordings to a counts file. */
#include "common/binary_options.h"
#include "common/search_options.h"
#include "pipeline/result.h"
#include "pipeline/sources.h"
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
	"`hwpgo emit`. It needs no binary, though it looks for them for call stacks, text counts\n"
	"and --sample-period. Counts may be given too, and are added.\n"
	"\"-\" is standard input or output.\n";

struct binary_help {
	struct text_list paths;
	struct search_request search;
	bool ignores_call_stacks;
};

static const struct option_spec binary_help_options[] = {
	{ "binary", 0, OPTION_LIST, offsetof(struct binary_help, paths), "FILE",
	  "for call stacks, text counts and --sample-period; may be repeated" },
	{ "sysroot", 0, OPTION_TEXT, offsetof(struct binary_help, search.options.sysroot), "FOLDER",
	  "the root of the recorded system's files" },
	{ "ignore-stack-samples", 0, OPTION_FLAG, offsetof(struct binary_help, ignores_call_stacks),
	  NULL, "ignore call stacks, and so look for no binary", .is_advanced = true },
	{ 0 },
};

static void binary_help_deinit(struct binary_help *help)
{
	conv_vector_deinit(&help->paths);
	search_request_deinit(&help->search);
}

/* Such samples take room for as long as the recording goes on. */
static void warn_of_whole_samples(const struct conv_count_set *counts)
{
	enum {
		NOTABLE_COUNT = 10000
	};
	conv_vector_for_each(module, &counts->modules) {
		if (module->counts.stacks.all.count >= NOTABLE_COUNT)
			conv_warn(&warning_log, CONV_HEAVY_INPUT,
				  "%s: was not found, so %zu samples with call stacks are stored "
				  "whole; to save the room, name it with --binary or --sysroot",
				  module->identity.path, module->counts.stacks.all.count);
	}
}

static struct conv_error *count_into(struct result *result, const struct sources *sources,
				     const struct binary_help *help)
{
	conv_vector_for_each(input, sources->inputs)
		CONV_TRY(output_check_distinct(result->path, *input, "an input"));
	CONV_CLEANUP(conv_resolver_deinit) struct conv_resolver resolver = {
		PTHREAD_MUTEX_INITIALIZER, help->search.options, .takes_all_modules = true
	};
	conv_vector_for_each(path, &help->paths) {
		CONV_TRY(output_check_distinct(result->path, *path, "the binary"));
		CONV_TRY(conv_resolver_add(&resolver, *path, false));
	}
	CONV_CLEANUP(conv_count_set_deinit) struct conv_count_set counts = { 0 };
	sources->count->options.uses_call_stacks = !help->ignores_call_stacks;
	CONV_TRY(add_sources(sources, &resolver, &counts));
	warn_of_whole_samples(&counts);
	return result_write(result, &counts);
}

enum exit_status run_count(char **arguments)
{
	CONV_CLEANUP(count_request_deinit) struct count_request count = { 0 };
	CONV_CLEANUP(sources_deinit) struct sources sources =
		sources_of(&count.read.inputs, &count);
	CONV_CLEANUP(binary_help_deinit) struct binary_help help = { 0 };
	CONV_CLEANUP(result_deinit) struct result result = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Recordings", read_options, &count.read },
		{ "Counting", count_options, &count },
		{ "Binaries (optional)", binary_help_options, &help },
		{ "Counts as text", text_counts_options, &sources },
		{ "Output", result_options, &result },
		{ "Running", run_options, &run },
		{ 0 },
	};
	struct command_line line = { "count", introduction, groups, .operands = sources.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_run_request(line.verb, &run));
	TRY_STATUS(complete_sources(line.verb, &sources, &run));
	sort_binaries(&help.paths);
	TRY_STATUS(finish(search_beside_inputs(&help.search, sources.inputs)));
	TRY_STATUS(complete_search_request(line.verb, &help.search));
	sources.text_options.is_for_later = true;
	TRY_STATUS(complete_result(line.verb, &result, &run));
	return finish(count_into(&result, &sources, &help));
}
