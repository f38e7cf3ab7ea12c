#include "trace/perf/compressed.h"

#include <zstd.h>

#include "trace/perf/format.h"

struct conv_perf_unpacker {
	ZSTD_DStream *zstd;
	ZSTD_inBuffer piece;
	bool is_drained; /* nothing more comes out until the next piece */
	size_t next;
	size_t end;
	uint8_t bytes[4 * CONV_PERF_RECORD_MAX];
};

struct conv_error *conv_perf_unpacker_create(struct conv_perf_unpacker **ret)
{
	struct conv_perf_unpacker *unpacker = calloc(1, sizeof(*unpacker));
	if (!unpacker)
		return conv_error_no_memory();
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

static const char *unpack_more(struct conv_perf_unpacker *unpacker)
{
	unpacker->end -= unpacker->next;
	memmove(unpacker->bytes, unpacker->bytes + unpacker->next, unpacker->end);
	unpacker->next = 0;

	ZSTD_outBuffer output = { unpacker->bytes, sizeof(unpacker->bytes), unpacker->end };
	size_t result = ZSTD_decompressStream(unpacker->zstd, &output, &unpacker->piece);
	if (ZSTD_isError(result))
		return ZSTD_getErrorName(result);
	unpacker->end = output.pos;
	/* If the output is full, zstd may hold more even though it has taken the whole piece. */
	unpacker->is_drained =
		unpacker->piece.pos == unpacker->piece.size && output.pos < output.size;
	return NULL;
}

const char *conv_perf_unpacker_peek(struct conv_perf_unpacker *unpacker, struct conv_cursor *bytes)
{
	while (!unpacker->is_drained && unpacker->end - unpacker->next < CONV_PERF_RECORD_MAX) {
		const char *reason = unpack_more(unpacker);
		if (reason)
			return reason;
	}
	*bytes = conv_cursor_over(unpacker->bytes + unpacker->next, unpacker->end - unpacker->next);
	return NULL;
}

void conv_perf_unpacker_consume(struct conv_perf_unpacker *unpacker, size_t size)
{
	unpacker->next += size;
}
