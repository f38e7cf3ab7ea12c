/*
 * The records inside `perf record -z`'s compressed ones. The pieces of one file form one zstd
 * stream, and are cut without regard to the records in it.
 */
#ifndef CONV_TRACE_PERF_COMPRESSED_H
#define CONV_TRACE_PERF_COMPRESSED_H

#include "input/stream.h"

struct conv_perf_unpacker;

/* The pieces come from `stream`. */
struct conv_error *conv_perf_unpacker_create(const struct conv_stream *stream,
					     struct conv_perf_unpacker **ret);
void conv_perf_unpacker_destroy(struct conv_perf_unpacker *unpacker);

/* The piece is borrowed until a peek shows less than CONV_PERF_RECORD_MAX bytes. */
void conv_perf_unpacker_feed(struct conv_perf_unpacker *unpacker, struct conv_cursor piece);

/*
 * Shows the unpacked bytes ahead: enough for any record, or else all that the pieces so far hold.
 * If zstd refuses them, it shows none and sets `fault` to the reason.
 */
struct conv_error *conv_perf_unpacker_peek(struct conv_perf_unpacker *unpacker,
					   struct conv_cursor *bytes, const char **fault);

void conv_perf_unpacker_consume(struct conv_perf_unpacker *unpacker, size_t size);

#endif
