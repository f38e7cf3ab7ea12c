/* For a file that cannot be cut into slices: one thread reads while another takes the samples. */
#ifndef CONV_PROCESS_READ_AHEAD_H
#define CONV_PROCESS_READ_AHEAD_H

#include "trace/trace.h"

/*
 * Calls `take` with each event of a pass that has been started, in order. Meanwhile the trace is
 * being read, so `take` may use only those of its triggers that events have named.
 */
struct conv_error *conv_read_ahead(struct conv_trace *trace,
				   struct conv_error *(*take)(void *context,
							      const struct conv_event *event),
				   void *context);

#endif
