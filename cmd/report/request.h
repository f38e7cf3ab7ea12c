/* The command line of `hwpgo report`. */
#ifndef CMD_REPORT_REQUEST_H
#define CMD_REPORT_REQUEST_H

#include "common/binary_options.h"
#include "common/read_options.h"
#include "common/search_options.h"

struct report_request {
	struct read_request read;
	struct binary_request binary;
	struct search_request search;
	struct run_request run;

	struct text_list function_names;
	const char *old_input; /* or NULL */
	bool shows_mispredicts;
	const char *mispredict_event_list;
	const char *top;
	struct text_list source_folders;
	bool as_json;
	bool as_html;
	const char *output;

	/* Ready once it is parsed: */
	const char *binary_path; /* the first, or NULL */
	struct conv_strings mispredict_events;
	bool shows_hotspots;
	size_t row_limit; /* of each table */
};

void report_request_deinit(struct report_request *request);

enum exit_status parse_report_request(struct report_request *request, const char *introduction,
				      char **arguments);

#endif
