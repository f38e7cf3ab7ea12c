/* hwpgo convert: recordings to profiles. */
#include "profiles/conversion.h"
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
	"Counts may be given too, as to `hwpgo emit`. \"-\" is standard input or output.\n";

enum exit_status run_convert(char **arguments)
{
	CONV_CLEANUP(count_request_deinit) struct count_request count = { 0 };
	CONV_CLEANUP(sources_deinit) struct sources sources =
		sources_of(&count.read.inputs, &count);
	CONV_CLEANUP(profile_request_deinit) struct profile_request request = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Recordings", read_options, &count.read },
		{ "Counting", count_options, &count },
		{ "Counts as text", text_counts_options, &sources },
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
	TRY_STATUS(complete_sources(line.verb, &sources, &run));
	return finish(make_profiles(&sources, &request));
}
