#include "common/counting.h"

const struct option_spec count_options[] = {
	{ "sample-period", 0, OPTION_TEXT, offsetof(struct count_request, period), "NUMBER|auto",
	  "scale samples to events; auto takes the recorded period" },
	{ 0 },
};

void count_request_deinit(struct count_request *request)
{
	read_request_deinit(&request->read);
}

enum exit_status complete_count_request(const char *verb, struct count_request *request,
					const struct run_request *run)
{
	TRY_STATUS(complete_read_request(verb, &request->read, run, true));
	struct conv_collect_options *options = &request->options;
	options->read = request->read.options;
	const char *next = request->period;
	if (!next)
		return STATUS_SUCCESS;
	options->uses_recorded_period = strcmp(next, "auto") == 0;
	if (options->uses_recorded_period || (read_number(&next, &options->period) && !*next))
		return STATUS_SUCCESS;
	return misuse(verb, "--sample-period takes a number or auto, not \"%s\"", request->period);
}

struct conv_error *check_for_samples(const struct text_list *inputs,
				     const struct conv_count_set *counts)
{
	if (counts->samples_read > 0)
		return NULL;

	const char *first =
		strcmp(inputs->items[0], "-") == 0 ? "standard input" : inputs->items[0];
	const char *others = inputs->count > 1 ? " and the other recordings" : "";
	if (counts->aux_bytes > 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s%s: no samples, only AUX data (Intel PT, Arm SPE or CoreSight); "
			"turn it into samples with `perf inject --itrace`, or record with "
			"`perf record -b`",
			first, others);
	return conv_error_create(
		CONV_NO_SAMPLES,
		"%s%s: no samples were recorded; record a longer run, or with a shorter "
		"period",
		first, others);
}
