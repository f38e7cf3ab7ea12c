/* The counts file that count and merge write. */
#ifndef CMD_PIPELINE_RESULT_H
#define CMD_PIPELINE_RESULT_H

#include "common/output.h"
#include "common/run_options.h"
#include "counts/set.h"

struct result {
	const char *path;
	const char *format_name;
	bool replaces_input; /* so it must be on disk before it does */

	/* Ready once it is completed: */
	bool is_text;
	const struct conv_progress *progress;
	struct conv_output output;
};

/* Their values are a struct result. */
extern const struct option_spec result_options[];

void result_deinit(struct result *result);

/* Opens the file, so that an unwritable place is found early. */
enum exit_status complete_result(const char *verb, struct result *result,
				 const struct run_request *run);

/* Writes a sorted set, and says what it holds. */
struct conv_error *result_write(struct result *result, const struct conv_count_set *counts);

#endif
