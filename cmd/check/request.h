/* The command line of `hwpgo check`. */
#ifndef CMD_CHECK_REQUEST_H
#define CMD_CHECK_REQUEST_H

#include "check/criteria.h"
#include "common/binary_options.h"
#include "common/search_options.h"
#include "pipeline/sources.h"

struct check_request {
	struct count_request count; /* its inputs are all operands, the profile too */
	struct sources sources;
	struct binary_request binary;
	struct search_request search;
	struct run_request run;
	const char *profile;
	bool as_json;
	bool lists_all;
	const char *limit_texts[CRITERION_COUNT];
	double limits[CRITERION_COUNT];
};

void check_request_deinit(struct check_request *request);

/* Fills and completes a zeroed request. */
enum exit_status parse_check_request(struct check_request *request, const char *introduction,
				     char **arguments);

#endif
