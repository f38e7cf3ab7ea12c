/* All that convert and emit do: from their inputs to their outputs. */
#ifndef CMD_PROFILES_CONVERSION_H
#define CMD_PROFILES_CONVERSION_H

#include "pipeline/sources.h"
#include "profiles/request.h"

struct conv_error *make_profiles(const struct sources *sources,
				 const struct profile_request *request);

#endif
