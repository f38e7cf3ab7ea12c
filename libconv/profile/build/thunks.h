/* Takes thunks out of a flow, since the profile is applied before any exists. */
#ifndef CONV_PROFILE_BUILD_THUNKS_H
#define CONV_PROFILE_BUILD_THUNKS_H

#include "binary/code/thunk_shapes.h"
#include "profile/build/flow.h"

/*
 * Leads the branches that enter thunks to where control went on, and takes the thunks out. `counts`
 * are those that the flow was made from, or NULL for an estimate.
 */
struct conv_error *conv_bypass_thunks(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				      const struct conv_counts *counts, struct conv_flow *flow);

#endif
