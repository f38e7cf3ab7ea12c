/* A tail call leaves no frame. Where the sampled jumps allow only one way, that is put back. */
#ifndef CONV_PROFILE_BUILD_TAIL_CALLS_H
#define CONV_PROFILE_BUILD_TAIL_CALLS_H

#include "base/strings.h"
#include "profile/build/flow.h"

/* A sampled call, or a jump out of a function. */
struct conv_transfer {
	uint64_t origin; /* the call's link address, or the number of the function that jumps */
	uint64_t link_addr;
	uint64_t callee; /* the number of a function */
};

struct conv_transfers CONV_VECTOR_OF(struct conv_transfer);
struct conv_jumps CONV_VECTOR_OF(uint64_t);

/* Zero it and set the first three members. */
struct conv_tail_calls {
	struct conv_code_map *code;
	struct conv_debuginfo *debuginfo;
	size_t longest_way; /* in jumps */

	struct conv_strings known; /* the branches seen so far */
	struct conv_transfers calls;
	struct conv_transfers jumps;
	struct conv_table jump_targets; /* by function number */
	bool is_sorted;

	struct conv_table answers; /* to a place in `ways`, plus one */
	struct conv_jumps ways;	   /* each is its length, then its jumps */
};

void conv_tail_calls_deinit(struct conv_tail_calls *graph);

/* Call it for all sampled branches before the first question. */
struct conv_error *conv_tail_calls_add(struct conv_tail_calls *graph, const struct conv_flow *flow);

/* Appends the link addresses of the jumps by which the call must have come to the other address. */
struct conv_error *conv_tail_calls_between(struct conv_tail_calls *graph, uint64_t call_link_addr,
					   uint64_t link_addr, struct conv_jumps *jumps);

#endif
