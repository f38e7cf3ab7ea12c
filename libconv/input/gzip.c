/* gzip, of one member or several. */
#define ZLIB_CONST
#include <zlib.h>

#include "input/codec.h"

enum {
	EXPECT_GZIP_HEADER = 16
};

static bool gzip_recognises(struct conv_cursor head)
{
	return conv_cursor_starts_with(head, "\x1f\x8b");
}

static void *gzip_create(void)
{
	z_stream *zlib = calloc(1, sizeof(*zlib));
	if (zlib && inflateInit2(zlib, MAX_WBITS + EXPECT_GZIP_HEADER) != Z_OK) {
		free(zlib);
		return NULL;
	}
	return zlib;
}

static void gzip_destroy(void *state)
{
	inflateEnd(state);
	free(state);
}

static const char *gzip_step(void *state, struct conv_codec_step *step)
{
	z_stream *zlib = state;
	if (step->is_whole) {
		/* Zeros may pad the last member to a block. */
		while (step->input.left > 0 && *step->input.next == 0)
			conv_cursor_take(&step->input, 1);
		if (step->input.left == 0)
			return NULL;
		inflateReset(zlib);
	}
	zlib->next_in = step->input.next;
	zlib->avail_in = (uInt)step->input.left;
	zlib->next_out = step->output;
	zlib->avail_out = (uInt)step->capacity;
	int status = inflate(zlib, Z_NO_FLUSH);
	step->out_of_memory = status == Z_MEM_ERROR;
	if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
		return zlib->msg ? zlib->msg : zError(status);
	conv_cursor_take(&step->input, step->input.left - zlib->avail_in);
	step->size = step->capacity - zlib->avail_out;
	step->is_whole = status == Z_STREAM_END;
	return NULL;
}

const struct conv_codec conv_gzip_codec = {
	.name = "gzip",
	.recognises = gzip_recognises,
	.create = gzip_create,
	.destroy = gzip_destroy,
	.step = gzip_step,
};
