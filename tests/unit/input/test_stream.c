#include "input/stream.h"
#include "support/unit.h"

enum {
	SIZE = 3 << 20
};

/* A pipe that gives a few bytes at a time. Each byte follows from its offset. */
static struct conv_error *trickle(void *state, uint8_t *bytes, size_t capacity, size_t *size)
{
	size_t *offset = state;
	*size = CONV_MIN(CONV_MIN(capacity, (size_t)1001), SIZE - *offset);
	for (size_t i = 0; i < *size; i++)
		bytes[i] = (uint8_t)((*offset + i) % 251);
	*offset += *size;
	return NULL;
}

static struct conv_stream *open_pipe(void)
{
	struct conv_source source = {
		.read = trickle,
		.destroy = free,
		.state = calloc(1, sizeof(size_t)),
	};
	struct conv_stream *stream;
	assert_succeeds(conv_stream_create("pipe", source, CONV_SIZE_UNKNOWN, &stream));
	return stream;
}

static void assert_byte_at(struct conv_stream *stream, uint64_t offset)
{
	struct conv_cursor bytes;
	assert_succeeds(conv_stream_peek_at(stream, offset, 1, &bytes));
	assert_int_equal(conv_cursor_u8(&bytes), offset % 251);
}

UNIT_TEST(a_pipe_goes_back_only_within_a_peek)
{
	struct conv_stream *stream = open_pipe();
	struct conv_cursor bytes;
	assert_succeeds(conv_stream_peek(stream, 1 << 20, &bytes));
	assert_byte_at(stream, 900000);
	assert_byte_at(stream, 7);
	assert_byte_at(stream, 2000000);
	assert_fails(conv_stream_seek(stream, 7), CONV_UNSUPPORTED, "save the recording to a file");
	conv_stream_destroy(stream);
}

UNIT_TEST(a_false_size_overruns_without_allocating_for_it)
{
	struct conv_stream *stream = open_pipe();
	struct conv_cursor bytes;
	assert_succeeds(conv_stream_peek_at(stream, SIZE - 10, (size_t)1 << 40, &bytes));
	assert_true(bytes.overrun);
	assert_true(stream->capacity < SIZE);
	conv_stream_destroy(stream);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pipe_goes_back_only_within_a_peek),
		cmocka_unit_test(a_false_size_overruns_without_allocating_for_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
