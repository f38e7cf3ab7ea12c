#include "report/request.h"

#include <unistd.h>

#include "common/binary_operands.h"

#define FIELD(member) offsetof(struct report_request, member)

enum {
	ROWS_IN_TEXT = 20,
	ROWS_IN_PAGE = 1000,
};

static const char verb[] = "report";

static const struct option_spec content_options[] = {
	{ "function", 0, OPTION_LIST, FIELD(function_names), "NAME",
	  "show this function's source; may be repeated" },
	{ "diff", 0, OPTION_TEXT, FIELD(old_input), "OLD",
	  "show what changed since this profile or recording" },
	{ "mispredicts", 0, OPTION_FLAG, FIELD(shows_mispredicts), NULL,
	  "show the most mispredicted branches of a recording" },
	{ "mispredict-event", 0, OPTION_TEXT, FIELD(mispredict_event_list), "NAME,...",
	  "the events that count them, if they are not evident", .is_advanced = true },
	{ "top", 0, OPTION_TEXT, FIELD(top), "NUMBER",
	  "rows in each table (20 in text); 0 for all" },
	{ "source-dir", 0, OPTION_LIST, FIELD(source_folders), "FOLDER",
	  "look here for sources that have moved; may be repeated" },
	{ 0 },
};

static const struct option_spec output_options[] = {
	{ "json", 0, OPTION_FLAG, FIELD(as_json), NULL, "write JSON" },
	{ "html", 0, OPTION_FLAG, FIELD(as_html), NULL, "write one self-contained page" },
	{ "output", 'o', OPTION_TEXT, FIELD(output), "FILE",
	  "write there instead of to standard output" },
	{ 0 },
};

void report_request_deinit(struct report_request *request)
{
	run_request_deinit(&request->run);
	read_request_deinit(&request->read);
	binary_request_deinit(&request->binary);
	search_request_deinit(&request->search);
	conv_vector_deinit(&request->function_names);
	conv_vector_deinit(&request->source_folders);
	conv_strings_deinit(&request->mispredict_events);
}

static enum exit_status complete_inputs(struct report_request *request)
{
	if (!move_binaries(&request->read.inputs, &request->binary.paths))
		return finish(conv_error_no_memory());
	conv_vector_sort(&request->binary.paths, conv_compare_strings);
	if (request->read.inputs.count == 0)
		return misuse(verb, request->old_input ? "--diff OLD needs the new profile too"
						       : "name a profile, a recording or counts");
	conv_vector_for_each(input, &request->read.inputs) {
		if (request->old_input && strcmp(request->old_input, "-") == 0 &&
		    strcmp(*input, "-") == 0)
			return misuse(verb, "standard input can be read only once");
	}
	const struct conv_search *search = &request->search.options;
	if (request->binary.paths.count > 1 &&
	    (request->shows_mispredicts || search->debug_binary || search->dwp))
		return misuse(verb,
			      "--mispredicts, --debug-binary and --dwp go with just one --binary");
	if (request->binary.paths.count > 0)
		request->binary_path = request->binary.paths.items[0];
	conv_vector_for_each(folder, &request->source_folders)
		TRY_STATUS(check_folder(verb, "--source-dir", *folder));
	return STATUS_SUCCESS;
}

static enum exit_status complete_content(struct report_request *request)
{
	const char *events = request->mispredict_event_list;
	if (events && !request->shows_mispredicts)
		return misuse(verb, "--mispredict-event needs --mispredicts");
	if (events && !add_event_names(&request->mispredict_events, events))
		return finish(conv_error_no_memory());
	if (request->shows_mispredicts && !request->binary_path)
		return misuse(verb, "--mispredicts needs the binary; name it with --binary FILE");
	bool asks_for_more = request->old_input || request->shows_mispredicts ||
			     request->function_names.count > 0;
	request->shows_hotspots = request->as_html || !asks_for_more;

	uint64_t top = request->as_html ? ROWS_IN_PAGE : ROWS_IN_TEXT;
	if (request->as_json)
		top = 0;
	TRY_STATUS(read_number_option(verb, "top", request->top, 0, INT32_MAX, &top));
	request->row_limit = top > 0 ? top : SIZE_MAX;
	return STATUS_SUCCESS;
}

static enum exit_status complete_output(struct report_request *request)
{
	if (request->as_json && request->as_html)
		return misuse(verb, "--json and --html exclude each other");
	if (!request->output)
		request->output = "-";
	if (request->as_html && strcmp(request->output, "-") == 0 && isatty(STDOUT_FILENO))
		return misuse(verb, "not writing a page to a terminal; add -o FILE");
	return STATUS_SUCCESS;
}

static struct conv_error *search_beside_all_inputs(struct report_request *request)
{
	struct text_list old = { .items = &request->old_input,
				 .count = request->old_input != NULL };
	CONV_TRY(search_beside_inputs(&request->search, &request->read.inputs));
	return search_beside_inputs(&request->search, &old);
}

enum exit_status parse_report_request(struct report_request *request, const char *introduction,
				      char **arguments)
{
	const struct option_group groups[] = {
		{ "What to show", content_options, request },
		{ "Output", output_options, request },
		{ "Binary and event", binary_options, &request->binary },
		{ "Recordings", read_options, &request->read },
		{ "Finding files", search_options, &request->search },
		{ "Running", run_options, &request->run },
		{ 0 },
	};
	struct command_line line = { verb, introduction, groups,
				     .operands = &request->read.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_inputs(request));
	TRY_STATUS(complete_content(request));
	TRY_STATUS(complete_output(request));
	TRY_STATUS(complete_run_request(verb, &request->run));
	TRY_STATUS(complete_binary_request(verb, &request->binary));
	TRY_STATUS(finish(search_beside_all_inputs(request)));
	TRY_STATUS(complete_search_request(verb, &request->search));
	return complete_read_request(verb, &request->read, &request->run, true);
}
