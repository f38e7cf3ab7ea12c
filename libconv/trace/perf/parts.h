/* `perf record --threads` writes a folder: the header in `data`, and each buffer in a `data.N`. */
#ifndef CONV_TRACE_PERF_PARTS_H
#define CONV_TRACE_PERF_PARTS_H

#include "trace/reader.h"

/* A zeroed set is empty. */
struct conv_perf_parts {
	struct conv_strings found;
	CONV_VECTOR(const char *) paths; /* by number */
	uint64_t buffer_count;		 /* as far as the recording has told */
};

void conv_perf_parts_deinit(struct conv_perf_parts *parts);

struct conv_error *conv_perf_find_in_folder(const char *folder, struct conv_buffer *path);

/* Learns how many parts there should be from the record that gives each event id its buffer. */
void conv_perf_parts_read_index(struct conv_perf_parts *parts, struct conv_cursor body);

/* Finds the parts beside the trace's file. A missing one counts as truncation. */
struct conv_error *conv_perf_parts_find(struct conv_perf_parts *parts, struct conv_trace *trace);

#endif
