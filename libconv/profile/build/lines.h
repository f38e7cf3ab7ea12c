/* Runs and calls to the counts of source lines. */
#ifndef CONV_PROFILE_BUILD_LINES_H
#define CONV_PROFILE_BUILD_LINES_H

#include "profile/build/gcc_copies.h"

/* The runs are disjoint. */
struct conv_error *conv_count_lines(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				    const struct conv_runs *runs, const struct conv_calls *calls,
				    const struct conv_build_options *options,
				    struct conv_profile *profile);

/* The same, with a function for each of gcc's copies, and discriminators as gcc wrote them. */
struct conv_error *conv_count_lines_of_copies(struct conv_gcc_copies *copies,
					      const struct conv_runs *runs,
					      const struct conv_calls *calls,
					      const struct conv_build_options *options,
					      struct conv_profile *profile);

#endif
