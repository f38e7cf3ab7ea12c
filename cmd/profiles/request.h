/* The options of every verb that writes profiles. */
#ifndef CMD_PROFILES_REQUEST_H
#define CMD_PROFILES_REQUEST_H

#include "common/binary_options.h"
#include "common/run_options.h"
#include "common/search_options.h"
#include "profile/write.h"
#include "profiles/tuning.h"

struct profile_request {
	struct binary_request binary;
	struct search_request search;
	struct tuning_request tuning;
	bool takes_all_modules;
	const char *output;
	const char *output_folder;
	const char *format_name;
	const char *gcov_version;
	const char *mispredict_output;
	const char *mispredict_event_list;
	bool skips_symbolization;
	bool starts_at_first_segment;
	bool is_for_llvm_profgen;
	const char *build_id_text;
	struct conv_build_options build;
	struct conv_write_options write;

	/* Ready once the request is completed: */
	struct conv_build_id build_id; /* to take the binary for, if its size is not 0 */
	struct conv_strings mispredict_events;
	const struct conv_profile_format *format;
};

/* Their values are a struct profile_request. */
extern const struct option_spec profile_options[];

void profile_request_deinit(struct profile_request *request);

enum exit_status complete_profile_request(const char *verb, struct profile_request *request,
					  const struct run_request *run);

#endif
