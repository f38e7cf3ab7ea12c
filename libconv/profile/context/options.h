/* The choices in making a context-sensitive profile. Zeroed, they are the defaults. */
#ifndef CONV_PROFILE_CONTEXT_OPTIONS_H
#define CONV_PROFILE_CONTEXT_OPTIONS_H

#include "base/choice.h"
#include "profile/trim.h"

struct conv_context_options {
	/* The shape of contexts */
	struct conv_setting longest_recursion; /* in frames; longer cycles are left as they are */
	struct conv_setting depth;	       /* how many callers to keep */
	struct conv_setting call_depth;	       /* the same for real calls alone, with probes */
	enum conv_choice restores_tail_calls;
	struct conv_setting tail_call_depth; /* the most that are restored in a row */

	/* The pre-inliner; sizes are in bytes */
	enum conv_choice pre_inlines;
	enum conv_choice measures_code; /* or else takes the number of lines for a size */
	struct conv_setting hot_size;
	struct conv_setting cold_size;
	struct conv_setting growth_factor;
	struct conv_setting least_budget;
	struct conv_setting largest_budget;

	/* What is written */
	enum conv_choice merges_cold; /* by default, unless the pre-inliner runs */
	struct conv_setting cold_depth;
	struct conv_threshold hot;
	enum conv_choice nests; /* not by default, unlike llvm-profgen */
};

#endif
