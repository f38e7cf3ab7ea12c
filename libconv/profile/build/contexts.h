/* Counts with calling contexts to a context-sensitive profile. */
#ifndef CONV_PROFILE_BUILD_CONTEXTS_H
#define CONV_PROFILE_BUILD_CONTEXTS_H

#include "binary/debuginfo/probes.h"
#include "profile/build/context_flow.h"
#include "profile/build/functions.h"
#include "profile/context/sizes.h"

/* What the steps share. */
struct conv_context_job {
	struct conv_code_map *code;
	struct conv_debuginfo *debuginfo;
	const struct conv_build_options *options;
	struct conv_context_listing listing;
	struct conv_function_set sampled;
	struct conv_probes probes; /* of the sampled functions, for a probe-based profile */
	struct conv_context_tree tree;
	struct conv_context_sizes sizes;
};

/*
 * The profile is empty, and says whether it is to be probe-based or flow-sensitive. `runs` are
 * those of the counts, without their contexts.
 */
struct conv_error *conv_build_contexts(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				       const struct conv_counts *counts,
				       const struct conv_runs *runs,
				       const struct conv_build_options *options,
				       struct conv_profile *profile,
				       struct conv_build_report *report);

/* With probes, shortens the walk's calls as the options say. */
void conv_limit_calls(const struct conv_context_job *job, struct conv_context_walk *walk);

/* These two fill the tree. */
struct conv_error *conv_count_context_lines(struct conv_context_job *job);
struct conv_error *conv_count_context_probes(struct conv_context_job *job);

/* Fills the sizes. */
struct conv_error *conv_measure_contexts(struct conv_context_job *job);

#endif
