/*
 * Pairs each sample of a recording with its process as it was at that moment. perf writes one
 * buffer per CPU, so a sample can come before the fork or mapping that it depends on.
 */
#ifndef CONV_PROCESS_REPLAY_H
#define CONV_PROCESS_REPLAY_H

#include "process/tree.h"
#include "trace/trace.h"

/* Samples arrive in the file's order. The arguments live until the call returns. */
struct conv_sample_sink {
	struct conv_error *(*take)(void *context, const struct conv_event *event,
				   const struct conv_view *view);
	void *context;
};

/* Reads the whole of a newly opened trace, building the tree. */
struct conv_error *conv_replay(struct conv_trace *trace, struct conv_tree *tree,
			       struct conv_sample_sink sink, const struct conv_log *log);

#endif
