/* What is amiss with the code that ran: unknown bytes, and missing or thin debug info. */
#ifndef CONV_BUILD_SURVEY_H
#define CONV_BUILD_SURVEY_H

#include "build/flow.h"

/* Fills a zeroed survey. A run is judged by its start. `debuginfo` may be NULL. */
struct conv_error *conv_survey_runs(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				    const struct conv_runs *runs, struct conv_survey *survey);

#endif
