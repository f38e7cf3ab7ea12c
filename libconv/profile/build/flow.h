/* The counts that the binary's code allows, by link address. Every kind of profile starts here. */
#ifndef CONV_PROFILE_BUILD_FLOW_H
#define CONV_PROFILE_BUILD_FLOW_H

#include "binary/code/code.h"
#include "profile/build/build.h"

/* Every instruction that starts in [start, end) ran `count` times. */
struct conv_run {
	uint64_t start;
	uint64_t end;
	uint64_t count;
};

struct conv_runs CONV_VECTOR_OF(struct conv_run);

struct conv_flow_branch {
	uint64_t source; /* unless it is external */
	uint64_t target;
	uint64_t count;
	bool external;
};

/* A zeroed flow is empty. */
struct conv_flow {
	struct conv_runs runs;
	CONV_VECTOR(struct conv_flow_branch) branches;
};

void conv_flow_deinit(struct conv_flow *flow);

/* Adds what is valid in `counts` to `flow`, and accounts for the rest in `report`. */
struct conv_error *conv_flow_from_counts(struct conv_code_map *code,
					 const struct conv_counts *counts, struct conv_flow *flow,
					 struct conv_build_report *report);

/* Replaces runs by rising, disjoint ones with summed counts. Runs of count 0 keep their place. */
struct conv_error *conv_runs_flatten(struct conv_runs *runs);

#endif
