#include "input/stream.h"

#include <inttypes.h>

/* Small enough to stay in the processor's cache; measured as fast as mmap. */
enum {
	BUFFER_SIZE = 256 << 10
};

/* gzip cannot pass 1,032 to one. zstd can, but only on a few bytes that repeat exactly. */
enum {
	EXPANSION_MAX = 4096,
	EXPANSION_ALLOWANCE = 64 << 20
};

struct conv_error *conv_stream_create(const char *name, struct conv_source source, uint64_t size,
				      struct conv_stream **ret)
{
	struct conv_stream *stream = calloc(1, sizeof(*stream));
	if (!stream) {
		source.destroy(source.state);
		return conv_error_no_memory();
	}
	stream->source = source;
	stream->size = size;
	stream->file = stream;
	stream->name = strdup(name);
	stream->capacity = BUFFER_SIZE;
	stream->buffer = malloc(stream->capacity);
	if (!stream->name || !stream->buffer) {
		conv_stream_destroy(stream);
		return conv_error_no_memory();
	}
	*ret = stream;
	return NULL;
}

void conv_stream_destroy(struct conv_stream *stream)
{
	if (!stream)
		return;
	stream->source.destroy(stream->source.state);
	free(stream->buffer);
	free(stream->name);
	free(stream);
}

struct conv_error *conv_stream_check_expansion(const struct conv_stream *stream, uint64_t size)
{
	if (size <= EXPANSION_ALLOWANCE ||
	    (size - EXPANSION_ALLOWANCE) / EXPANSION_MAX <= stream->file->offset)
		return NULL;
	return conv_error_create(CONV_LIMIT,
				 "%s: expands to more than %d times its size; if it is genuine, "
				 "give it without compression",
				 stream->name, EXPANSION_MAX);
}

static struct conv_error *grow(struct conv_stream *stream)
{
	uint8_t *buffer = reallocarray(stream->buffer, 2, stream->capacity);
	if (!buffer)
		return conv_error_no_memory();
	stream->buffer = buffer;
	stream->capacity *= 2;
	return NULL;
}

struct conv_error *conv_stream_fill(struct conv_stream *stream, size_t size)
{
	stream->end -= stream->next;
	memmove(stream->buffer, stream->buffer + stream->next, stream->end);
	stream->next = 0;

	/* The buffer grows only as bytes arrive, so a false size in the input allocates nothing. */
	while (stream->end < size) {
		if (stream->end == stream->capacity)
			CONV_TRY(grow(stream));
		size_t room = CONV_MIN(stream->capacity - stream->end, (size_t)BUFFER_SIZE);
		size_t added;
		CONV_TRY(stream->source.read(stream->source.state, stream->buffer + stream->end,
					     room, &added));
		if (added == 0)
			break;
		stream->end += added;
		conv_advance(stream->progress, added);
		CONV_TRY(conv_check_cancelled(stream->progress));
	}
	return NULL;
}

static struct conv_error *skip_to(struct conv_stream *stream, uint64_t offset)
{
	while (stream->offset < offset) {
		struct conv_cursor bytes;
		CONV_TRY(conv_stream_peek(stream, 1, &bytes));
		if (bytes.left == 0)
			break;
		conv_stream_consume(stream, CONV_MIN(bytes.left, offset - stream->offset));
	}
	return NULL;
}

struct conv_error *conv_stream_seek(struct conv_stream *stream, uint64_t offset)
{
	offset = CONV_MIN(offset, stream->size);
	uint64_t buffer_offset = stream->offset - stream->next;
	if (offset >= buffer_offset && offset - buffer_offset <= stream->end) {
		stream->next = offset - buffer_offset;
		stream->offset = offset;
		return NULL;
	}
	bool is_backward = offset < stream->offset;
	if (is_backward && !conv_stream_can_rewind(stream))
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: offset %#" PRIx64
					 " is needed again, and a pipe cannot go back; "
					 "save the recording to a file and give its name",
					 stream->name, offset);
	if (is_backward || stream->size != CONV_SIZE_UNKNOWN) {
		stream->next = 0;
		stream->end = 0;
		stream->offset = offset;
		CONV_TRY(stream->source.seek(stream->source.state, &stream->offset));
	}
	return skip_to(stream, offset);
}

struct conv_error *conv_stream_pass_over(struct conv_stream *stream, uint64_t offset)
{
	uint64_t read_so_far = stream->offset + (stream->end - stream->next);
	conv_advance(stream->progress, offset - CONV_MIN(offset, read_so_far));
	return conv_stream_seek(stream, offset);
}

struct conv_error *conv_stream_peek_at(struct conv_stream *stream, uint64_t offset, size_t size,
				       struct conv_cursor *bytes)
{
	struct conv_cursor ahead = { 0 };
	if (offset <= stream->size && size <= stream->size - offset) {
		CONV_TRY(conv_stream_seek(stream, offset));
		CONV_TRY(conv_stream_peek(stream, size, &ahead));
	}
	*bytes = conv_cursor_split(&ahead, size);
	return NULL;
}
