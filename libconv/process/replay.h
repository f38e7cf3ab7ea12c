/*
 * Pairs each sample of a recording with its process as it was at that moment. perf writes one
 * buffer per CPU, so a sample can come before the fork or mapping that it depends on.
 */
#ifndef CONV_PROCESS_REPLAY_H
#define CONV_PROCESS_REPLAY_H

#include "process/tree.h"
#include "trace/trace.h"

/* The arguments of each call live until it returns. */
struct conv_sample_sink {
	struct conv_error *(*take_sample)(void *context, const struct conv_event *event,
					  const struct conv_view *view);
	/* Gets the other events, if it is set and `needs_order` is. */
	struct conv_error *(*take_other)(void *context, const struct conv_event *event);
	void *context;
	/* Asks for the order of time, as far as rounds give it. The file's order is faster. */
	bool needs_order;
};

/* Reads the whole of a newly opened trace, building the tree. */
struct conv_error *conv_replay(struct conv_trace *trace, struct conv_tree *tree,
			       struct conv_sample_sink sink, const struct conv_log *log);

#endif
