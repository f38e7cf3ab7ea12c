/* Finds the binaries with which counting turns call stacks into contexts. */
#ifndef CONV_EMIT_GUIDES_H
#define CONV_EMIT_GUIDES_H

#include <pthread.h>

#include "collect/call_stacks.h"
#include "emit/targets.h"

/* Zero it and set the members above the gap. What they point to must outlive it. */
struct conv_guides {
	const struct conv_images *named;
	const struct conv_match_options *match; /* how modules are known as those; may be NULL */
	const struct conv_search *search;	/* for other modules */
	bool wants_all_modules;
	bool ignores_probes;

	pthread_mutex_t lock;
	bool has_failed;
	CONV_VECTOR(struct conv_prepared_guide *) prepared;
	struct conv_images located;
	CONV_VECTOR(struct conv_stack_plan) plans;
	struct conv_strings module_keys; /* numbered like `plans` */
	struct conv_arena arena;
};

void conv_guides_deinit(struct conv_guides *guides);

struct conv_stack_planner conv_guides_planner(struct conv_guides *guides);

#endif
