/*
 * The records inside `perf record -z`'s compressed ones. The pieces of one file form one zstd
 * stream, and are cut without regard to the records in it.
 */
#ifndef CONV_TRACE_PERF_COMPRESSED_H
#define CONV_TRACE_PERF_COMPRESSED_H

#include "base/cursor.h"
#include "base/error.h"

struct conv_perf_unpacker;

struct conv_error *conv_perf_unpacker_create(struct conv_perf_unpacker **ret);
void conv_perf_unpacker_destroy(struct conv_perf_unpacker *unpacker);

/* The piece is borrowed until a peek shows less than CONV_PERF_RECORD_MAX bytes. */
void conv_perf_unpacker_feed(struct conv_perf_unpacker *unpacker, struct conv_cursor piece);

/*
 * Shows the unpacked bytes ahead: enough for any record, or else all that the pieces so far hold.
 * Returns NULL, or zstd's reason for refusing them.
 */
const char *conv_perf_unpacker_peek(struct conv_perf_unpacker *unpacker, struct conv_cursor *bytes);

void conv_perf_unpacker_consume(struct conv_perf_unpacker *unpacker, size_t size);

#endif
