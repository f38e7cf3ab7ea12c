/* hwpgo convert: recordings to profiles. */
#include "common/counting.h"
#include "profiles/own_code.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo convert --binary app -o app.prof perf.data\n"
	"  hwpgo convert --binary libfoo.so --format text -o - run1.data run2.script\n"
	"  hwpgo convert --all --output-dir profiles perf.data\n"
	"  hwpgo convert --binary app --sample-period auto -o app.freq.prof \\\n"
	"      --mispredict-output app.misp.prof perf.data\n"
	"\n"
	"Usage: hwpgo convert --binary FILE -o FILE [OPTION]... RECORDING...\n"
	"\n"
	"Turns the samples of every process that ran the binary into a profile for\n"
	"clang -fprofile-sample-use. A recording is perf.data, perf script text or a SEP trace.\n"
	"\"-\" is standard input or output.\n";

static struct conv_error *convert(struct count_request *count,
				  const struct profile_request *request)
{
	CONV_CLEANUP(production_deinit) struct production production = { 0 };
	CONV_TRY(production_begin(&production, request, &count->read.inputs));

	CONV_CLEANUP(own_code_deinit) struct own_code code = { .production = &production };
	count->options.code_test = own_code_test(&code);
	CONV_CLEANUP(conv_count_set_deinit) struct conv_count_set counts = { 0 };
	CONV_TRY(count_recordings(&count->read.inputs, &count->options, &counts));
	/* Each image that it found holds a descriptor, and a system can run very many. */
	own_code_deinit(&code);
	return production_finish(&production, &counts);
}

enum exit_status run_convert(char **arguments)
{
	CONV_CLEANUP(count_request_deinit) struct count_request count = { 0 };
	CONV_CLEANUP(profile_request_deinit) struct profile_request request = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Recordings", read_options, &count.read },
		{ "Counting", count_options, &count },
		{ "Binary and event", binary_options, &request.binary },
		{ "Finding files", search_options, &request.search },
		{ "Output", profile_options, &request },
		{ "Running", run_options, &run },
		{ 0 },
	};
	struct command_line line = { "convert", introduction, groups,
				     .operands = &count.read.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_run_request(line.verb, &run));
	TRY_STATUS(complete_profile_request(line.verb, &request, &run));
	TRY_STATUS(complete_count_request(line.verb, &count, &run));
	return finish(convert(&count, &request));
}
