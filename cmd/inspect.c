/* hwpgo inspect: what a recording holds. */
#include "common/monitor.h"
#include "common/read_options.h"
#include "inspect/views.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo inspect perf.data\n"
	"  hwpgo inspect --json --pid 4242 app.tb7\n"
	"\n"
	"Usage: hwpgo inspect [OPTION]... RECORDING\n"
	"\n"
	"Shows a recording's events, process tree, modules and losses, and what it is good for.\n";

struct request {
	bool as_json;
	bool lists_all;
};

static const struct option_spec output_options[] = {
	{ "json", 0, OPTION_FLAG, offsetof(struct request, as_json), NULL, "write JSON" },
	{ "all", 0, OPTION_FLAG, offsetof(struct request, lists_all), NULL,
	  "list every module, and processes without samples" },
	{ 0 },
};

static struct conv_error *inspect(const struct read_request *read, const struct request *request)
{
	CONV_CLEANUP(conv_census_deinit) struct conv_census census = { 0 };
	CONV_TRY(conv_census_take(&census, read->inputs.items[0], &read->options));
	monitor_stop();
	return request->as_json ? print_census_json(&census)
				: print_census(&census, request->lists_all);
}

enum exit_status run_inspect(char **arguments)
{
	CONV_CLEANUP(read_request_deinit) struct read_request read = { 0 };
	struct request request = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Recording", read_options, &read },
		{ "Output", output_options, &request },
		{ "Running", run_options, &run },
		{ 0 },
	};
	struct command_line line = { "inspect", introduction, groups, .operands = &read.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_run_request(line.verb, &run));
	TRY_STATUS(complete_read_request(line.verb, &read, &run, false));
	return finish(inspect(&read, &request));
}
