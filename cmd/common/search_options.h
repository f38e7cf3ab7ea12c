/* The options that say where binaries and debug info are. */
#ifndef CMD_SEARCH_OPTIONS_H
#define CMD_SEARCH_OPTIONS_H

#include "base/strings.h"
#include "common/options.h"
#include "image/search.h"

struct search_request {
	struct text_list paths;
	struct conv_strings kept_folders;
	struct conv_search options; /* ready once the request is completed */
};

/* Their values are a struct search_request. */
extern const struct option_spec search_options[];

void search_request_deinit(struct search_request *request);

/* Adds the folder INPUT.binaries of each input that has one. Call it before completing. */
struct conv_error *search_beside_inputs(struct search_request *request,
					const struct text_list *inputs);

enum exit_status complete_search_request(const char *verb, struct search_request *request);

/* Refuses a value of `option` that is no folder. `path` may be NULL. */
enum exit_status check_folder(const char *verb, const char *option, const char *path);

#endif
