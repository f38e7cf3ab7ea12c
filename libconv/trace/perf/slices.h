/* Where threads can start reading a perf.data file, found while its samples are skipped. */
#ifndef CONV_TRACE_PERF_SLICES_H
#define CONV_TRACE_PERF_SLICES_H

#include "trace/perf/attrs.h"
#include "trace/perf/records.h"

enum {
	CONV_PERF_SLICE_SIZE = 4 << 20
};

struct conv_perf_slice {
	uint64_t start;
	uint64_t end;
	uint64_t records_before;
};

/* A zeroed list is empty. */
struct conv_perf_slices {
	CONV_VECTOR(struct conv_perf_slice) all;
	bool are_impossible; /* the records are compressed, or in several files */
};

/* Adds the latest record, a sample. False if out of memory. */
bool conv_perf_slices_add(struct conv_perf_slices *slices, const struct conv_perf_records *records,
			  uint64_t records_before);

#endif
