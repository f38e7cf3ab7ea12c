/* The counts of calling contexts, by link address. */
#ifndef CONV_PROFILE_BUILD_CONTEXT_FLOW_H
#define CONV_PROFILE_BUILD_CONTEXT_FLOW_H

#include "profile/build/flow.h"

/* Goes through the contexts that have counts. Zero it and set the first two members. */
struct conv_context_walk {
	struct conv_code_map *code;
	const struct conv_context_listing *listing;
	size_t next;

	/* Of the current context: */
	uint32_t calls[CONV_CALL_DEPTH_MAX]; /* offsets, outermost first */
	size_t depth;
	struct conv_flow flow; /* its runs may overlap */
};

void conv_context_walk_deinit(struct conv_context_walk *walk);

/* Sets `found` to false after the last. */
struct conv_error *conv_context_walk_next(struct conv_context_walk *walk, bool *found);

/* The link address of one of the calls. It is 0 if there is no code there. */
uint64_t conv_context_walk_call(const struct conv_context_walk *walk, size_t index);

#endif
