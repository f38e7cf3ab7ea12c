/* zstd, of one frame or several. */
#include <zstd.h>
#include <zstd_errors.h>

#include "input/codec.h"

static bool zstd_recognises(struct conv_cursor head)
{
	uint32_t magic = conv_cursor_u32(&head);
	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static void *zstd_create(void)
{
	return ZSTD_createDStream();
}

static void zstd_destroy(void *state)
{
	ZSTD_freeDStream(state);
}

static const char *zstd_step(void *state, struct conv_codec_step *step)
{
	if (step->is_whole && step->input.left == 0)
		return NULL;
	ZSTD_inBuffer input = { .src = step->input.next, .size = step->input.left };
	ZSTD_outBuffer output = { .dst = step->output, .size = step->capacity };
	size_t result = ZSTD_decompressStream(state, &output, &input);
	step->out_of_memory = ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation;
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return "its window is over 128 MiB, as with `zstd --long=28` or more";
	if (ZSTD_isError(result))
		return ZSTD_getErrorName(result);
	conv_cursor_take(&step->input, input.pos);
	step->size = output.pos;
	step->is_whole = result == 0;
	return NULL;
}

const struct conv_codec conv_zstd_codec = {
	.name = "zstd",
	.recognises = zstd_recognises,
	.create = zstd_create,
	.destroy = zstd_destroy,
	.step = zstd_step,
};
