/* The event attributes of a perf.data file, which give the layout of its records. */
#ifndef CONV_TRACE_PERF_ATTRS_H
#define CONV_TRACE_PERF_ATTRS_H

#include "trace/perf/header.h"
#include "trace/reader.h"

struct conv_perf_attr {
	uint32_t trigger;
	uint32_t type;
	uint64_t config;
	uint64_t period; /* 0 if the kernel varies it */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	bool sample_id_all; /* records other than samples end in a trailer */
};

/* A zeroed set is empty. */
struct conv_perf_attrs {
	CONV_VECTOR(struct conv_perf_attr) all;
	struct conv_table by_id; /* to index in `all`, plus one */
	bool lacks_time;	 /* some records have no time, so only their order counts */
	bool counts_lost;	 /* some event keeps its own count of lost records */
};

void conv_perf_attrs_deinit(struct conv_perf_attrs *attrs);

/* Each attribute read adds a trigger to the trace. */
struct conv_error *conv_perf_attrs_read_section(struct conv_perf_attrs *attrs,
						struct conv_trace *trace,
						const struct conv_perf_header *header);

/* Reads an attribute and its ids from a pipe-mode record, overrunning `body` if it is damaged. */
struct conv_error *conv_perf_attrs_read_record(struct conv_perf_attrs *attrs,
					       struct conv_trace *trace, struct conv_cursor *body);

/* NULL if no attribute has the id. */
const struct conv_perf_attr *conv_perf_attr_by_id(const struct conv_perf_attrs *attrs, uint64_t id);

/* The attribute of a sample, or NULL if it names none of ours. */
const struct conv_perf_attr *conv_perf_attr_of_sample(const struct conv_perf_attrs *attrs,
						      struct conv_cursor body);

/* The time in the trailer that ends `rest`, the unread part of a record; 0 if there is none. */
uint64_t conv_perf_trailer_time(const struct conv_perf_attrs *attrs, struct conv_cursor rest);

#endif
