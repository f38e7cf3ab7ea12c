/* What receives the samples of a recording. */
#ifndef CONV_PROCESS_SINK_H
#define CONV_PROCESS_SINK_H

#include "process/tree.h"

/* The arguments of each call live until it returns. */
struct conv_sample_sink {
	struct conv_error *(*take_sample)(void *context, const struct conv_event *event,
					  const struct conv_view *view);
	/* Gets the other events, if it is set and `needs_order` is. */
	struct conv_error *(*take_other)(void *context, const struct conv_event *event);
	void *context;
	/* Asks for the order of time, as far as rounds give it. The file's order is faster. */
	bool needs_order;

	/*
	 * If these are set, other threads may take some of the samples, each with a context of its
	 * own. `branch` gives NULL if out of memory. `join` adds a branch back and frees it, even
	 * on failure.
	 */
	void *(*branch)(void *context);
	struct conv_error *(*join)(void *context, void *branch);
};

/* Gives each of `count` threads a context; the first is the sink's own. Join even on failure. */
struct conv_error *conv_sink_branch(const struct conv_sample_sink *sink, void **contexts,
				    size_t count);
struct conv_error *conv_sink_join(const struct conv_sample_sink *sink, void **contexts,
				  size_t count);

#endif
