/* hwpgo check: whether a profile is good enough, and still fits a build. */
#include "check/views.h"
#include "common/events.h"
#include "common/monitor.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo check --binary app app.prof\n"
	"  hwpgo check --binary app app.prof perf.data\n"
	"  hwpgo check --binary app --min-agreement 90 --json perf.data\n"
	"\n"
	"Usage: hwpgo check [--binary FILE] [OPTION]... [PROFILE] [RECORDING]...\n"
	"\n"
	"Says whether a profile rests on enough samples, whether it still fits a build, and which\n"
	"flags clang needs for it. Profiles, recordings and counts are told apart by content. The\n"
	"exit status is 0 if every check passes, 1 if one fails, and 2 on misuse.\n";

/* For a caller that reads the diagnostics and not the report. */
static void complain(const struct assessment *assessment, const struct verdict *verdict)
{
	const struct check_inputs *inputs = assessment->inputs;
	CONV_AUTO_BUFFER struct conv_buffer fault = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer remedy = { 0 };
	finish(conv_error_create(
		verdict->criterion->code, "%s: %s; %s",
		inputs->profile_path ? inputs->profile_path : inputs->sample_paths.items[0],
		describe_verdict(verdict, &fault), describe_remedy(assessment, verdict, &remedy)));
}

enum exit_status run_check(char **arguments)
{
	CONV_CLEANUP(check_request_deinit) struct check_request request = { 0 };
	CONV_CLEANUP(check_inputs_deinit) struct check_inputs inputs = { 0 };
	CONV_CLEANUP(assessment_deinit) struct assessment assessment = { 0 };
	TRY_STATUS(parse_check_request(&request, introduction, arguments));
	TRY_STATUS(read_check_inputs(&request, &inputs));
	TRY_STATUS(finish(examine(&request, &inputs, &assessment)));
	monitor_stop();
	TRY_STATUS(finish(request.as_json ? print_assessment_json(&assessment)
					  : print_assessment(&assessment, request.lists_all)));
	conv_vector_for_each(verdict, &assessment.verdicts) {
		if (!verdict->passed && (request.as_json || events_are_on()))
			complain(&assessment, verdict);
	}
	return assessment.passed ? STATUS_SUCCESS : STATUS_FAILURE;
}
