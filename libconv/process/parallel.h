/* Gives the samples of a file to several threads. */
#ifndef CONV_PROCESS_PARALLEL_H
#define CONV_PROCESS_PARALLEL_H

#include "process/sink.h"
#include "trace/trace.h"

/* The tree is whole, and the trace has slices. */
struct conv_error *conv_deliver_in_parallel(struct conv_trace *trace, struct conv_tree *tree,
					    struct conv_sample_sink sink, size_t thread_count);

#endif
