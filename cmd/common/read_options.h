/* The options of every verb that reads recordings. */
#ifndef CMD_READ_OPTIONS_H
#define CMD_READ_OPTIONS_H

#include "collect/recording.h"
#include "common/run_options.h"

struct read_request {
	struct text_list inputs;
	struct text_list pid_texts;
	struct text_list names;
	const char *time_range;
	CONV_VECTOR(uint32_t) pids;
	struct conv_read_options options; /* ready once the request is completed */
};

/* Their values are a struct read_request. */
extern const struct option_spec read_options[];

void read_request_deinit(struct read_request *request);

enum exit_status complete_read_request(const char *verb, struct read_request *request,
				       const struct run_request *run, bool allows_several_inputs);

static inline bool has_filter(const struct read_request *request)
{
	return request->pids.count > 0 || request->names.count > 0 || request->time_range;
}

/* Refuses inputs that name "-" twice. */
enum exit_status check_standard_input(const char *verb, const struct text_list *inputs);

#endif
