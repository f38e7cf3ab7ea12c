/* A profile by line, with the names and locations that gcc -fauto-profile looks up. */
#ifndef CONV_PROFILE_BUILD_GCC_H
#define CONV_PROFILE_BUILD_GCC_H

#include "profile/build/flow.h"

/* The flow's runs are changed. */
struct conv_error *conv_build_for_gcc(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				      const struct conv_counts *counts, struct conv_flow *flow,
				      const struct conv_build_options *options,
				      struct conv_profile *profile);

#endif
