/* How often code ran and was called, estimated from sampled addresses alone. */
#ifndef CONV_BUILD_ESTIMATE_H
#define CONV_BUILD_ESTIMATE_H

#include "build/flow.h"

/* Fills an empty flow for the functions that were hit. `hits` come from conv_place_hits. */
struct conv_error *conv_estimate_flow(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				      const struct conv_runs *hits, struct conv_flow *flow);

#endif
