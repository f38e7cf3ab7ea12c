/*
 * For a file that cannot be cut into slices: threads take turns to read a batch of samples, and
 * each decodes and delivers its own.
 */
#ifndef CONV_PROCESS_BATCHES_H
#define CONV_PROCESS_BATCHES_H

#include "process/sink.h"
#include "trace/trace.h"

/*
 * Delivers a pass of only samples, which has been started. The tree is whole, and the sink can
 * branch. Meanwhile the trace is being read, so the sink may use only the triggers of its samples.
 */
struct conv_error *conv_deliver_in_batches(struct conv_trace *trace, struct conv_tree *tree,
					   struct conv_sample_sink sink, size_t thread_count);

#endif
