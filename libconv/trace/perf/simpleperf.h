/* What Android's simpleperf adds to perf.data. */
#ifndef CONV_TRACE_PERF_SIMPLEPERF_H
#define CONV_TRACE_PERF_SIMPLEPERF_H

#include "trace/perf/attrs.h"
#include "trace/perf/records.h"

/* A record too long for one header, which comes in pieces. Zeroed, it is empty. */
struct conv_simpleperf_split {
	struct conv_buffer bytes;
	bool is_unwanted;
};

/* Takes in one of simpleperf's own records. Those that list event ids add to `attrs`. */
struct conv_error *conv_simpleperf_record_read(struct conv_simpleperf_split *split,
					       struct conv_perf_attrs *attrs,
					       struct conv_perf_record *record);

/* Names the events from the "meta info" feature, overrunning `bytes` if it is damaged. */
struct conv_error *conv_simpleperf_names_read(struct conv_trace *trace,
					      const struct conv_perf_attrs *attrs,
					      struct conv_cursor *bytes);

#endif
