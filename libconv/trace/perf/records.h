/* Cuts the data of one perf.data file into records. */
#ifndef CONV_TRACE_PERF_RECORDS_H
#define CONV_TRACE_PERF_RECORDS_H

#include "trace/perf/compressed.h"
#include "trace/perf/header.h"
#include "trace/reader.h"

struct conv_perf_record {
	uint32_t type; /* 0 after the last record */
	uint16_t misc;
	struct conv_cursor body; /* valid until the next record is read */
};

struct conv_perf_records {
	struct conv_trace *trace;
	struct conv_stream *stream;
	uint64_t end;	 /* of the data, or CONV_SIZE_UNKNOWN if it runs to the end of the file */
	bool unfinished; /* the recorder was killed, so the last bytes may be anything */
	uint64_t offset; /* of the latest record, or of the compressed one that it ends in */
	bool cut_short;	 /* the file ended before the data did */
	struct conv_perf_unpacker *unpacker; /* NULL until a compressed record comes */
};

void conv_perf_records_deinit(struct conv_perf_records *records);

/* Gives the contents of compressed records in their place. */
struct conv_error *conv_perf_records_next(struct conv_perf_records *records,
					  struct conv_perf_record *record);

/* The error for a latest record that breaks the format in the way `what` says. */
struct conv_error *conv_perf_records_damaged(const struct conv_perf_records *records,
					     const char *what);

/* Asking for more than the record would make the stream move more bytes when it refills. */
static inline struct conv_error *conv_perf_record_peek(struct conv_stream *stream,
						       struct conv_cursor *bytes)
{
	CONV_TRY(conv_stream_peek(stream, CONV_PERF_RECORD_HEADER_SIZE, bytes));
	struct conv_cursor size =
		conv_cursor_at(*bytes, CONV_PERF_RECORD_HEADER_SIZE - sizeof(uint16_t));
	return conv_stream_peek(stream, conv_cursor_u16(&size), bytes);
}

/* Consumes one record from `bytes`. Overruns them if it is cut short; type 0 if impossible. */
__attribute__((always_inline)) static inline struct conv_perf_record
conv_perf_record_read(struct conv_cursor *bytes)
{
	struct conv_perf_record record;
	record.type = conv_cursor_u32(bytes);
	record.misc = conv_cursor_u16(bytes);
	size_t size = conv_cursor_u16(bytes);
	if (size < CONV_PERF_RECORD_HEADER_SIZE) {
		record.type = 0;
		size = CONV_PERF_RECORD_HEADER_SIZE;
	}
	record.body = conv_cursor_split(bytes, size - CONV_PERF_RECORD_HEADER_SIZE);
	return record;
}

#endif
