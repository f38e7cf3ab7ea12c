/* Counting the recordings that a command names. */
#ifndef CMD_COUNTING_H
#define CMD_COUNTING_H

#include "collect/collect.h"
#include "common/read_options.h"

struct count_request {
	struct read_request read;
	const char *period;
	struct conv_collect_options options; /* ready once the request is completed */
};

/* Their values are a struct count_request. */
extern const struct option_spec count_options[];

void count_request_deinit(struct count_request *request);

enum exit_status complete_count_request(const char *verb, struct count_request *request,
					const struct run_request *run);

/* Fails if the counts, which came from those inputs, hold no sample. */
struct conv_error *check_for_samples(const struct text_list *inputs,
				     const struct conv_count_set *counts);

#endif
