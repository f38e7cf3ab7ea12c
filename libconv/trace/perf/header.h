/* The header of a perf.data file: where its sections are. */
#ifndef CONV_TRACE_PERF_HEADER_H
#define CONV_TRACE_PERF_HEADER_H

#include "input/stream.h"
#include "trace/perf/format.h"

struct conv_perf_section {
	uint64_t offset;
	uint64_t size;
};

struct conv_perf_header {
	bool is_pipe_mode; /* no sections: attributes and features come as records */
	uint64_t attr_entry_size;
	struct conv_perf_section attrs;
	struct conv_perf_section data; /* its size stays 0 until the recorder finishes */
	uint64_t features[CONV_PERF_FEATURE_COUNT / 64];
};

/* Sections of metadata are read whole, so their size is limited. */
#define CONV_PERF_METADATA_MAX (UINT64_C(256) << 20)

bool conv_perf_has_magic(struct conv_cursor head);

struct conv_error *conv_perf_header_read(struct conv_stream *stream,
					 struct conv_perf_header *header);

struct conv_perf_section conv_perf_section_read(struct conv_cursor *cursor);

/* Shows a section of metadata. The cursor is overrun if it is cut short or absurdly large. */
struct conv_error *conv_perf_section_peek(struct conv_stream *stream,
					  struct conv_perf_section section,
					  struct conv_cursor *bytes);

static inline bool conv_perf_has_feature(const struct conv_perf_header *header,
					 unsigned int feature)
{
	return header->features[feature / 64] >> (feature % 64) & 1;
}

#endif
