#include "check/request.h"

#include <stdio.h>

#include "common/binary_operands.h"

#define VERB "check"
#define FIELD(member) offsetof(struct check_request, member)

static const struct option_spec profile_option[] = {
	{ "profile", 0, OPTION_TEXT, FIELD(profile), "FILE",
	  "a text or binary sample profile, as clang gets it" },
	{ 0 },
};

static const struct option_spec output_options[] = {
	{ "json", 0, OPTION_FLAG, FIELD(as_json), NULL, "write JSON" },
	{ "all", 0, OPTION_FLAG, FIELD(lists_all), NULL, "list every function that does not fit" },
	{ 0 },
};

void check_request_deinit(struct check_request *request)
{
	run_request_deinit(&request->run);
	search_request_deinit(&request->search);
	binary_request_deinit(&request->binary);
	count_request_deinit(&request->count);
}

static enum exit_status read_limit(struct check_request *request, enum criterion_id id)
{
	const struct criterion *criterion = &criteria[id];
	const char *text = request->limit_texts[id];
	request->limits[id] = criterion->default_limit;
	if (!text)
		return STATUS_SUCCESS;
	char *end;
	double limit = strtod(text, &end);
	bool is_decimal = end > text && end == text + strspn(text, "0123456789.");
	end += criterion->is_percentage && *end == '%';
	if (!is_decimal || *end || limit > (criterion->is_percentage ? 100 : (double)INT64_MAX))
		return misuse(VERB, "--%s takes %s, not \"%s\"", criterion->option,
			      criterion->is_percentage ? "a percentage from 0 to 100" : "a number",
			      text);
	request->limits[id] = limit;
	return STATUS_SUCCESS;
}

static enum exit_status complete(struct check_request *request)
{
	for (enum criterion_id id = 0; id < CRITERION_COUNT; id++)
		TRY_STATUS(read_limit(request, id));
	struct text_list *operands = &request->count.read.inputs;
	if (!move_binaries(operands, &request->binary.paths) ||
	    (request->profile && !conv_vector_insert(operands, 0, request->profile)))
		return finish(conv_error_no_memory());
	conv_vector_sort(&request->binary.paths, conv_compare_strings);
	if (operands->count == 0)
		return misuse(VERB, "name a profile, a recording or counts");
	const struct conv_search *search = &request->search.options;
	if ((search->debug_binary || search->dwp) && request->binary.paths.count != 1)
		return misuse(VERB, "--debug-binary and --dwp go with just one --binary");
	TRY_STATUS(complete_run_request(VERB, &request->run));
	TRY_STATUS(complete_binary_request(VERB, &request->binary));
	TRY_STATUS(finish(search_beside_inputs(&request->search, operands)));
	TRY_STATUS(complete_search_request(VERB, &request->search));
	return complete_sources(VERB, &request->sources, &request->run);
}

enum exit_status parse_check_request(struct check_request *request, const char *introduction,
				     char **arguments)
{
	request->sources = sources_of(&request->count.read.inputs, &request->count);
	struct option_spec limit_options[CRITERION_COUNT + 1] = { 0 };
	for (enum criterion_id id = 0; id < CRITERION_COUNT; id++)
		limit_options[id] = (struct option_spec){
			.name = criteria[id].option,
			.kind = OPTION_TEXT,
			.offset = id * sizeof(*request->limit_texts),
			.value_name = criteria[id].is_percentage ? "PERCENT" : "NUMBER",
			.help = criteria[id].help,
		};
	const struct option_group groups[] = {
		{ "Profile", profile_option, request },
		{ "Limits", limit_options, (void *)request->limit_texts, .is_advanced = true },
		{ "Output", output_options, request },
		{ "Binary and event", binary_options, &request->binary },
		{ "Recordings", read_options, &request->count.read },
		{ "Finding files", search_options, &request->search },
		{ "Running", run_options, &request->run },
		{ 0 },
	};
	struct command_line line = { VERB, introduction, groups,
				     .operands = request->sources.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	return complete(request);
}
