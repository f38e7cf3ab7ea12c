/* hwpgo inspect: what a recording holds. */
#include "common/monitor.h"
#include "common/output.h"
#include "common/read_options.h"
#include "inspect/views.h"
#include "pipeline/input.h"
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
	struct text_list perf_maps;
	struct text_list jitdumps;
	const char *jit_folder;
};

static const struct option_spec output_options[] = {
	{ "json", 0, OPTION_FLAG, offsetof(struct request, as_json), NULL, "write JSON" },
	{ "all", 0, OPTION_FLAG, offsetof(struct request, lists_all), NULL,
	  "list every module and JIT function, and processes without samples" },
	{ 0 },
};

static const struct option_spec jit_options[] = {
	{ "perf-map", 0, OPTION_LIST, offsetof(struct request, perf_maps), "FILE",
	  "use this in place of /tmp/perf-PID.map; may be repeated" },
	{ "jitdump", 0, OPTION_LIST, offsetof(struct request, jitdumps), "FILE",
	  "use this in place of the recorded jit-PID.dump; may be repeated" },
	{ "jit-dir", 0, OPTION_TEXT, offsetof(struct request, jit_folder), "FOLDER",
	  "look for both kinds of file only here" },
	{ 0 },
};

static void request_deinit(struct request *request)
{
	conv_vector_deinit(&request->perf_maps);
	conv_vector_deinit(&request->jitdumps);
}

static struct conv_error *inspect(const struct read_request *read, const struct request *request)
{
	CONV_CLEANUP(input_deinit) struct input input = { 0 };
	CONV_TRY(output_check_distinct("-", read->inputs.items[0], "the recording"));
	CONV_TRY(input_open_recording(&input, read->inputs.items[0]));
	CONV_CLEANUP(conv_census_deinit) struct conv_census census = { 0 };
	struct conv_jit_options jit = {
		.files[CONV_JIT_PERF_MAP] = { request->perf_maps.items, request->perf_maps.count },
		.files[CONV_JIT_DUMP] = { request->jitdumps.items, request->jitdumps.count },
		.folder = request->jit_folder,
	};
	CONV_TRY(conv_census_take(&census, &input.stream, &read->options, &jit));
	monitor_stop();
	return request->as_json ? print_census_json(&census)
				: print_census(&census, request->lists_all);
}

enum exit_status run_inspect(char **arguments)
{
	CONV_CLEANUP(read_request_deinit) struct read_request read = { 0 };
	CONV_CLEANUP(request_deinit) struct request request = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Recording", read_options, &read },
		{ "Names of JIT code", jit_options, &request, .is_advanced = true },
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
