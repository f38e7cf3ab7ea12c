/* hwpgo count: recordings to a counts file. */
#include "common/counts_output.h"
#include "common/session_options.h"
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

#define FIELD(member) offsetof(struct session_request, member)

static const struct option_spec binary_help_options[] = {
	{ "binary", 0, OPTION_LIST, FIELD(binaries), "FILE",
	  "for call stacks, text counts and --sample-period; may be repeated" },
	{ "sysroot", 0, OPTION_TEXT, FIELD(session.resolver.search.sysroot), "FOLDER",
	  "the root of the recorded system's files" },
	{ "ignore-stack-samples", 0, OPTION_FLAG, FIELD(session.emit.select.ignores_call_stacks),
	  NULL, "ignore call stacks, and so look for no binary", .is_advanced = true },
	{ 0 },
};

static struct conv_error *count(struct session_request *request, struct result *result)
{
	CONV_TRY(conv_check_spared(&request->session.spared, result->path));
	CONV_TRY(add_binaries(request));
	CONV_TRY(add_inputs(request));
	return result_write(result, &request->session);
}

enum exit_status run_count(char **arguments)
{
	CONV_CLEANUP(session_request_deinit) struct session_request request = {
		.verb = "count",
		.session.resolver.takes_all_modules = true,
		.session.debug_info = CONV_DEBUG_INFO_UNWANTED,
		.session.keeps_counts = true,
	};
	CONV_CLEANUP(result_deinit) struct result result = { 0 };
	const struct option_group groups[] = {
		{ "Recordings", read_options, &request },
		{ "Counting", count_options, &request },
		{ "Binaries (optional)", binary_help_options, &request },
		{ "Counts as text", text_counts_options, &request },
		{ "Output", result_options, &result },
		{ "Running", run_options, &request.run },
		{ 0 },
	};
	struct command_line line = { request.verb, introduction, groups, &request.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_session_request(&request));
	TRY_STATUS(begin_session(&request));
	TRY_STATUS(complete_result(line.verb, &result));
	return finish(count(&request, &result));
}
