/* Which functions a flow touches, and which of its branches enter one. */
#ifndef CONV_PROFILE_BUILD_FUNCTIONS_H
#define CONV_PROFILE_BUILD_FUNCTIONS_H

#include "profile/build/flow.h"

/* Zeroed, it is empty. */
struct conv_function_set {
	struct conv_functions members;
	struct conv_table present; /* by function number */
};

void conv_function_set_deinit(struct conv_function_set *set);

/* Adds the function at the address, if there is one. */
struct conv_error *conv_function_set_add_at(struct conv_function_set *set,
					    struct conv_debuginfo *debuginfo, uint64_t link_addr);

/* Adds those in which a run starts, or a branch starts or lands. */
struct conv_error *conv_function_set_add_flow(struct conv_function_set *set,
					      struct conv_debuginfo *debuginfo,
					      const struct conv_flow *flow);

struct conv_call {
	struct conv_flow_branch branch;
	const struct conv_function *callee;
};

struct conv_calls CONV_VECTOR_OF(struct conv_call);

/* Lists the branches that land on a function's entry, whatever instruction they come from. */
struct conv_error *conv_find_calls(const struct conv_image *image, struct conv_debuginfo *debuginfo,
				   const struct conv_flow *flow, struct conv_calls *calls);

/* The same, once the ranges of those functions are complete. */
struct conv_error *conv_list_calls(const struct conv_image *image, struct conv_debuginfo *debuginfo,
				   const struct conv_flow *flow, struct conv_calls *calls);

/*
 * Adds runs of count 0 over every function in which a run starts, or over all functions. The
 * compiler takes a line with count 0 as cold, and a missing one as unknown.
 */
struct conv_error *conv_add_zero_runs(struct conv_debuginfo *debuginfo, bool all_functions,
				      struct conv_runs *runs);

struct conv_error *conv_list_functions(struct conv_debuginfo *debuginfo,
				       struct conv_strings *names);

#endif
