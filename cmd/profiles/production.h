/* Makes the profiles that a request asks for, from counts. */
#ifndef CMD_PROFILES_PRODUCTION_H
#define CMD_PROFILES_PRODUCTION_H

#include "emit/targets.h"
#include "profiles/files.h"

/* A zeroed production has not begun. */
struct production {
	const struct profile_request *request;
	struct conv_resolver resolver;
	struct profile_files files;
};

void production_deinit(struct production *production);

/* Opens the binaries and outputs, so that mistakes show before any long reading. */
struct conv_error *production_begin(struct production *production,
				    const struct profile_request *request,
				    const struct text_list *inputs);

/* Prints the summaries and writes the profiles. */
struct conv_error *production_finish(struct production *production,
				     const struct conv_count_set *counts);

#endif
