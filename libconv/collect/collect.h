/* Recordings to counts. */
#ifndef CONV_COLLECT_COLLECT_H
#define CONV_COLLECT_COLLECT_H

#include "counts/set.h"
#include "trace/trace.h"

struct conv_collect_options {
	struct conv_trace_options trace;
};

/* Adds every sample of the recording at `path` to the set. */
struct conv_error *conv_collect(const char *path, const struct conv_collect_options *options,
				struct conv_count_set *set);

#endif
