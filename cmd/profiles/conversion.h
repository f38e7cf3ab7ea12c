/* From the inputs of convert, emit or a drop-in to the files that were asked for. */
#ifndef CMD_PROFILES_CONVERSION_H
#define CMD_PROFILES_CONVERSION_H

#include "pipeline/sources.h"
#include "profiles/request.h"

struct conversion {
	struct count_request count;
	struct sources sources;
	struct profile_request profile;
	struct run_request run;
};

/* Prepares a zeroed conversion. Its inputs are `count.read.inputs`. */
void conversion_init(struct conversion *conversion, bool takes_recordings);
void conversion_deinit(struct conversion *conversion);

/* Parses the options of `hwpgo convert` or `hwpgo emit`, and `more` besides unless it is NULL. */
enum exit_status parse_conversion(struct conversion *conversion, const char *introduction,
				  const struct option_group *more, char **arguments);

/* Completes the parsed requests, and does the work. */
enum exit_status run_conversion(const char *verb, struct conversion *conversion);

#endif
