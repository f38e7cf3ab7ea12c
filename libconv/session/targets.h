/*
 * The loop over the binaries of a conversion: those named, and then those that were only recorded,
 * most samples first. Each gets its own modules, and all get one event and one kind of evidence.
 */
#ifndef CONV_SESSION_TARGETS_H
#define CONV_SESSION_TARGETS_H

#include "session/owners.h"
#include "session/session.h"

/* A sampled file that no named binary stands for. Copies of one build are one candidate. */
struct conv_candidate {
	const struct conv_module_identity *identity;
	size_t module; /* its index in the set */
	uint64_t samples;
};

struct conv_candidates CONV_VECTOR_OF(struct conv_candidate);

/* Zero it, set the members above the first gap, and begin it. */
struct conv_targets {
	struct conv_session *session;
	struct conv_emit_options common;
	bool takes_all;	     /* every recorded binary will be asked for */
	bool keeps_one_unit; /* even for a binary that was recorded in another way */

	struct conv_ownership ownership;
	/* The choice for all, if there are several: */
	struct conv_selection choice;
	struct conv_texts chosen_events;
	struct conv_candidates candidates;
	size_t visited;

	/* Of the binary at hand: */
	const struct conv_candidate *candidate; /* NULL if it is named */
	const struct conv_image *image;
	struct conv_emit_options options;
};

struct conv_error *conv_targets_begin(struct conv_targets *targets);
void conv_targets_deinit(struct conv_targets *targets);

/* False at the end, which comes after the named binaries unless `wants_recorded`. */
bool conv_targets_next(struct conv_targets *targets, bool wants_recorded);

/* Sets `image` and `options`. A failure concerns only this binary, unless it is fatal. */
struct conv_error *conv_targets_open(struct conv_targets *targets);

/* Keeps its samples from later binaries. `owner` must outlive the loop. */
struct conv_error *conv_targets_take(struct conv_targets *targets, const char *owner);

#endif
