/* The options that pick one binary's samples of one event. */
#ifndef CMD_BINARY_OPTIONS_H
#define CMD_BINARY_OPTIONS_H

#include "common/options.h"
#include "emit/selection.h"

struct binary_request {
	struct text_list paths;
	struct text_list module_paths;
	struct text_list event_lists;
	bool leading_ip_only;
	bool addresses_only;
	struct conv_strings events;
	struct conv_select_options options; /* ready once the request is completed */
};

/* Their values are a struct binary_request. */
extern const struct option_spec binary_options[];

void binary_request_deinit(struct binary_request *request);

enum exit_status complete_binary_request(const char *verb, struct binary_request *request);

/* Namesakes are numbered, and ties are broken, in this order and so not in the user's. */
void sort_binaries(struct text_list *paths);

/* Refuses the value of an option if it names no event. */
enum exit_status check_event_list(const char *verb, const char *option, const char *list);

/* Adds the names in a list. A comma inside "pmu/.../" parts no names. False if out of memory. */
bool add_event_names(struct conv_strings *events, const char *list);

#endif
