/* The options of every verb that may work for long: threads, feedback and memory. */
#ifndef CMD_RUN_OPTIONS_H
#define CMD_RUN_OPTIONS_H

#include "base/progress.h"
#include "common/options.h"

struct run_request {
	const char *jobs;
	const char *max_memory;
	bool is_verbose;
	bool forbids_bar; /* for a verb whose own output goes to the terminal meanwhile */

	/* Ready once the request is completed: */
	size_t thread_count;
	const struct conv_progress *progress;
};

/* Their values are a struct run_request. */
extern const struct option_spec run_options[];

void run_request_deinit(struct run_request *request);

/* Starts the monitor, and lets signals cancel the run. */
enum exit_status complete_run_request(const char *verb, struct run_request *request);

#endif
