#include "trace/perf/compressed.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "trace/perf/format.h"

struct conv_perf_unpacker {
	const struct conv_stream *stream;
	uint64_t size; /* of all that has come out */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer piece;
	bool is_drained; /* nothing more comes out until the next piece */
	size_t next;
	size_t end;
	uint8_t bytes[4 * CONV_PERF_RECORD_MAX];
};

struct conv_error *conv_perf_unpacker_create(const struct conv_stream *stream,
					     struct conv_perf_unpacker **ret)
{
	struct conv_perf_unpacker *unpacker = calloc(1, sizeof(*unpacker));
	if (!unpacker)
		return conv_error_no_memory();
	unpacker->stream = stream;
	unpacker->is_drained = true;
	unpacker->zstd = ZSTD_createDStream();
	if (!unpacker->zstd) {
		free(unpacker);
		return conv_error_no_memory();
	}
	*ret = unpacker;
	return NULL;
}

void conv_perf_unpacker_destroy(struct conv_perf_unpacker *unpacker)
{
	if (!unpacker)
		return;
	ZSTD_freeDStream(unpacker->zstd);
	free(unpacker);
}

void conv_perf_unpacker_feed(struct conv_perf_unpacker *unpacker, struct conv_cursor piece)
{
	unpacker->piece = (ZSTD_inBuffer){ .src = piece.next, .size = piece.left };
	unpacker->is_drained = piece.left == 0;
}

static struct conv_error *unpack_more(struct conv_perf_unpacker *unpacker, const char **fault)
{
	unpacker->end -= unpacker->next;
	memmove(unpacker->bytes, unpacker->bytes + unpacker->next, unpacker->end);
	unpacker->next = 0;

	ZSTD_outBuffer output = { unpacker->bytes, sizeof(unpacker->bytes), unpacker->end };
	size_t result = ZSTD_decompressStream(unpacker->zstd, &output, &unpacker->piece);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return conv_error_no_memory();
	if (ZSTD_isError(result)) {
		*fault = ZSTD_getErrorName(result);
		return NULL;
	}
	unpacker->size += output.pos - unpacker->end;
	unpacker->end = output.pos;
	/* If the output is full, zstd may hold more even though it has taken the whole piece. */
	unpacker->is_drained =
		unpacker->piece.pos == unpacker->piece.size && output.pos < output.size;
	return conv_stream_check_expansion(unpacker->stream, unpacker->size);
}

struct conv_error *conv_perf_unpacker_peek(struct conv_perf_unpacker *unpacker,
					   struct conv_cursor *bytes, const char **fault)
{
	*fault = NULL;
	while (!unpacker->is_drained && unpacker->end - unpacker->next < CONV_PERF_RECORD_MAX) {
		CONV_TRY(unpack_more(unpacker, fault));
		if (*fault)
			return NULL;
	}
	*bytes = conv_cursor_over(unpacker->bytes + unpacker->next, unpacker->end - unpacker->next);
	return NULL;
}

void conv_perf_unpacker_consume(struct conv_perf_unpacker *unpacker, size_t size)
{
	unpacker->next += size;
}
