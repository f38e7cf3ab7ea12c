/* The counts of recordings, and a binary, to a profile and an account of every sample. */
#ifndef CONV_OUTPUT_EMIT_H
#define CONV_OUTPUT_EMIT_H

#include "profile/build/flow.h"
#include "selection/account.h"

struct conv_emit_options {
	struct conv_select_options select;
	struct conv_build_options build; /* but for its evidence and use of call stacks */
	bool ignores_flow; /* of branches, which conv_emit_flow may then leave incomplete */
};

/*
 * Fills an empty profile, or fails if it would stay empty. The
 * zeroed summary may be filled even then, to say where the samples went.
 */
struct conv_error *conv_emit(const struct conv_count_set *set, const struct conv_image *image,
			     const struct conv_emit_options *options, struct conv_profile *profile,
			     struct conv_emit_summary *summary);

/* What was counted in one binary. Zeroed, it is empty. */
struct conv_binary_flow {
	const struct conv_image *image;
	const struct conv_emit_options *options;
	struct conv_emit_summary *summary;
	const struct conv_counts *counts;
	struct conv_counts sum; /* used if several modules are the binary, or one is shifted */
	bool is_confirmed;	/* a build id vouches for all of them */
	uint64_t mean_period;	/* what the hits were multiplied by, or 0 */
	struct conv_code_map code;
	struct conv_flow
		flow; /* without branch stacks, it has a run for each instruction that was hit */
};

void conv_binary_flow_deinit(struct conv_binary_flow *binary);

/* The same, stopping at the ranges and branches that fit the code. Needs no debug info. */
struct conv_error *conv_emit_flow(const struct conv_count_set *set, const struct conv_image *image,
				  const struct conv_emit_options *options,
				  struct conv_binary_flow *binary,
				  struct conv_emit_summary *summary);

/* For a binary without branch stacks. The two are as for conv_estimate_flow. */
struct conv_error *conv_binary_flow_estimate(struct conv_binary_flow *binary,
					     struct conv_flow *flow, struct conv_flow *edges);

/* Opens its debug info. Where there is none, symbols stand in. */
struct conv_error *conv_binary_flow_describe(const struct conv_binary_flow *binary,
					     struct conv_debuginfo **ret);

#endif
