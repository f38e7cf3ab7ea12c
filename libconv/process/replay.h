/*
 * Pairs each sample of a recording with its process as it was at that moment. perf writes one
 * buffer per CPU, so a sample can come before the fork or mapping that it depends on.
 */
#ifndef CONV_PROCESS_REPLAY_H
#define CONV_PROCESS_REPLAY_H

#include "process/sink.h"
#include "trace/trace.h"

/* Reads the whole of a newly opened trace, building the tree. */
struct conv_error *conv_replay(struct conv_trace *trace, struct conv_tree *tree,
			       struct conv_sample_sink sink, size_t thread_count,
			       const struct conv_trace_options *options);

#endif
