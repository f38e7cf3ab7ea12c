/* What is amiss with the code that ran: unknown bytes, and missing or thin debug info. */
#ifndef CONV_PROFILE_BUILD_COVERAGE_H
#define CONV_PROFILE_BUILD_COVERAGE_H

#include "profile/build/flow.h"

/* Fills a zeroed coverage. A run is judged by its start. `debuginfo` may be NULL. */
struct conv_error *conv_measure_coverage(struct conv_code_map *code,
					 struct conv_debuginfo *debuginfo,
					 const struct conv_runs *runs,
					 struct conv_coverage *coverage);

#endif
