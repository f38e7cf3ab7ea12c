#include "trace/perf/records.h"

#include <inttypes.h>
#include <stdio.h>

void conv_perf_records_deinit(struct conv_perf_records *records)
{
	conv_perf_unpacker_destroy(records->unpacker);
	records->unpacker = NULL;
}

struct conv_error *conv_perf_records_damaged(const struct conv_perf_records *records,
					     const char *what)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: damaged record at offset %#" PRIx64 ": %s; copy or record it "
				 "again, or keep what comes before with `head -c %" PRIu64 "`",
				 records->stream->name, records->offset, what, records->offset);
}

static struct conv_error *end_early(struct conv_perf_records *records,
				    struct conv_perf_record *record)
{
	char how[128];
	snprintf(how, sizeof(how), "%sits records stop at offset %#" PRIx64,
		 records->unfinished ? "the recorder did not finish, and " : "", records->offset);
	record->type = 0;
	records->cut_short = true;
	return conv_trace_truncated(records->trace, records->stream->name, how);
}

/* Some kinds of record are followed by data that their size does not include. */
static uint64_t size_of_attachment(struct conv_perf_record record)
{
	if (record.type == CONV_PERF_AUXTRACE)
		return conv_cursor_u64(&record.body);
	if (record.type == CONV_PERF_HEADER_TRACING_DATA)
		return ((uint64_t)conv_cursor_u32(&record.body) + 7) / 8 * 8;
	if (record.type >= CONV_SIMPLEPERF_FIRST_TYPE && record.type <= CONV_SIMPLEPERF_LAST_TYPE)
		return (uint64_t)record.misc << 16;
	return 0;
}

static struct conv_error *skip_attachment(struct conv_perf_records *records,
					  struct conv_perf_record *record, uint64_t size)
{
	struct conv_stream *stream = records->stream;
	if (size > records->end - stream->offset)
		return conv_perf_records_damaged(records, "its data runs past the data section");
	if (record->type == CONV_PERF_AUXTRACE)
		records->trace->info.aux_bytes += size;
	record->body = (struct conv_cursor){ 0 };

	uint64_t end = stream->offset + size;
	CONV_TRY(conv_stream_seek(stream, end));
	return stream->offset == end ? NULL : end_early(records, record);
}

static struct conv_error *next_in_file(struct conv_perf_records *records,
				       struct conv_perf_record *record)
{
	struct conv_stream *stream = records->stream;
	records->offset = stream->offset;
	struct conv_cursor bytes;
	CONV_TRY(conv_perf_record_peek(stream, &bytes));
	bool may_end_here = records->end == CONV_SIZE_UNKNOWN && !records->unfinished;
	if (stream->offset == records->end || (bytes.left == 0 && may_end_here)) {
		record->type = 0;
		return NULL;
	}

	*record = conv_perf_record_read(&bytes);
	if (bytes.overrun && stream->size != CONV_SIZE_UNKNOWN && records->end <= stream->size)
		return conv_perf_records_damaged(records, "it runs past the end of the file");
	if (bytes.overrun || (record->type == 0 && records->unfinished))
		return end_early(records, record);
	if (record->type == 0)
		return conv_perf_records_damaged(records, "its type or size is impossible");
	size_t size = CONV_PERF_RECORD_HEADER_SIZE + record->body.left;
	if (size > records->end - stream->offset)
		return conv_perf_records_damaged(records, "it runs past the data section");
	conv_stream_consume(stream, size);

	uint64_t attachment_size = size_of_attachment(*record);
	return attachment_size ? skip_attachment(records, record, attachment_size) : NULL;
}

static struct conv_error *feed_unpacker(struct conv_perf_records *records,
					struct conv_perf_record record)
{
	struct conv_cursor piece = record.body;
	/* The newer type is padded, so it gives the size of its contents. */
	if (record.type == CONV_PERF_COMPRESSED2)
		piece = conv_cursor_split(&record.body, conv_cursor_u64(&record.body));
	if (piece.overrun)
		return conv_perf_records_damaged(records,
						 "it is too short for its compressed data");
	if (!records->unpacker)
		CONV_TRY(conv_perf_unpacker_create(records->stream, &records->unpacker));
	conv_perf_unpacker_feed(records->unpacker, piece);
	return NULL;
}

/* Gives type 0 if no whole record is left, and then says whether part of one is. */
static struct conv_error *next_unpacked(struct conv_perf_records *records,
					struct conv_perf_record *record, bool *has_remainder)
{
	struct conv_cursor bytes;
	const char *reason;
	CONV_TRY(conv_perf_unpacker_peek(records->unpacker, &bytes, &reason));
	if (reason) {
		char what[128];
		snprintf(what, sizeof(what), "it cannot be decompressed (%s)", reason);
		return conv_perf_records_damaged(records, what);
	}
	*has_remainder = bytes.left > 0;
	*record = conv_perf_record_read(&bytes);
	if (bytes.overrun) {
		record->type = 0;
		return NULL;
	}
	if (record->type == 0)
		return conv_perf_records_damaged(
			records, "it holds a record whose type or size is impossible");
	conv_perf_unpacker_consume(records->unpacker,
				   CONV_PERF_RECORD_HEADER_SIZE + record->body.left);
	return NULL;
}

struct conv_error *conv_perf_records_next(struct conv_perf_records *records,
					  struct conv_perf_record *record)
{
	for (;;) {
		bool has_remainder = false;
		if (records->unpacker) {
			CONV_TRY(next_unpacked(records, record, &has_remainder));
			if (record->type != 0)
				return NULL;
		}
		CONV_TRY(next_in_file(records, record));
		if (record->type == 0 && has_remainder)
			return conv_trace_truncated(records->trace, records->stream->name,
						    "its compressed data ends inside a record");
		if (record->type != CONV_PERF_COMPRESSED && record->type != CONV_PERF_COMPRESSED2)
			return NULL;
		CONV_TRY(feed_unpacker(records, *record));
	}
}
