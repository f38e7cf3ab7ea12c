/* hwpgo emit: counts to profiles. */
#include "profiles/conversion.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo emit --binary app -o app.prof fleet.counts\n"
	"  hwpgo emit --all --output-dir profiles monday.counts tuesday.counts\n"
	"  hwpgo emit --binary app --skip-symbolization -o app.raw fleet.counts\n"
	"\n"
	"Usage: hwpgo emit --binary FILE -o FILE [OPTION]... COUNTS...\n"
	"\n"
	"Turns counts into a profile for clang -fprofile-sample-use. They are files from\n"
	"`hwpgo count` or `hwpgo merge`, llvm-profgen's unsymbolized profiles, or AutoFDO's text\n"
	"counts. \"-\" is standard input or output.\n";

enum exit_status run_emit(char **arguments)
{
	struct text_list inputs = { 0 };
	CONV_CLEANUP(sources_deinit) struct sources sources = sources_of(&inputs, NULL);
	CONV_CLEANUP(profile_request_deinit) struct profile_request request = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Counts as text", text_counts_options, &sources },
		{ "Binary and event", binary_options, &request.binary },
		{ "Finding files", search_options, &request.search },
		{ "Output", profile_options, &request },
		{ "Running", run_options, &run },
		{ 0 },
	};
	struct command_line line = { "emit", introduction, groups, .operands = &inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_run_request(line.verb, &run));
	TRY_STATUS(complete_profile_request(line.verb, &request, &run));
	TRY_STATUS(complete_sources(line.verb, &sources, &run));
	return finish(make_profiles(&sources, &request));
}
