/* The optional metadata of perf.data. Damage to it is only ever a warning. */
#ifndef CONV_TRACE_PERF_FEATURES_H
#define CONV_TRACE_PERF_FEATURES_H

#include "trace/perf/attrs.h"

/*
 * Takes in one feature. Events get their names; build ids, which are a run of records, are
 * appended to `build_ids`.
 */
struct conv_error *conv_perf_feature_read(struct conv_trace *trace,
					  const struct conv_perf_attrs *attrs, uint64_t feature,
					  struct conv_cursor bytes, struct conv_buffer *build_ids);

/* Takes in the features that follow the data section. Only moves forward in perf's own files. */
struct conv_error *conv_perf_features_read(struct conv_trace *trace,
					   const struct conv_perf_header *header,
					   const struct conv_perf_attrs *attrs,
					   struct conv_buffer *build_ids);

/* Takes in a record that renames an event, or says something else about it. */
struct conv_error *conv_perf_event_update_read(struct conv_trace *trace,
					       const struct conv_perf_attrs *attrs,
					       struct conv_cursor body);

#endif
