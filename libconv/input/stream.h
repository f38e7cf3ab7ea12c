/* Buffered reading of a file or a pipe, in constant memory. */
#ifndef CONV_INPUT_STREAM_H
#define CONV_INPUT_STREAM_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/progress.h"

/* A format is recognised from this many bytes, or all of a shorter file. */
enum {
	CONV_RECOGNISE_SIZE = 4096
};

#define CONV_SIZE_UNKNOWN UINT64_MAX

struct conv_stream;

/* Where a stream's bytes come from. */
struct conv_source {
	/* Gives 0 bytes only at the end. */
	struct conv_error *(*read)(void *state, uint8_t *bytes, size_t capacity, size_t *size);
	/* Goes to `*offset`, or lowers it to where it can go. NULL for a pipe. */
	struct conv_error *(*seek)(void *state, uint64_t *offset);
	void (*destroy)(void *state);
	void *state;
	/* Opens a stream of the same bytes for another thread. NULL if that cannot be done. */
	struct conv_error *(*reopen)(const void *state, struct conv_stream **ret);
};

struct conv_stream {
	char *name;			      /* for messages */
	uint64_t size;			      /* when it was opened, or CONV_SIZE_UNKNOWN */
	uint64_t offset;		      /* of the next byte */
	const struct conv_progress *progress; /* advanced by each byte that is read; or NULL */

	const struct conv_stream *file; /* that it is decoded from, or itself */
	struct conv_source source;
	uint8_t *buffer;
	size_t capacity;
	size_t next; /* buffer[next] to buffer[end] are read and not consumed */
	size_t end;
};

/* Takes over the source, even on failure. */
struct conv_error *conv_stream_create(const char *name, struct conv_source source, uint64_t size,
				      struct conv_stream **ret);

/* "-" is standard input. */
struct conv_error *conv_stream_open(const char *path, struct conv_stream **ret);

void conv_stream_destroy(struct conv_stream *stream);

static inline bool conv_stream_can_rewind(const struct conv_stream *stream)
{
	return stream->source.seek != NULL;
}

/* Fails if `size` bytes are more than any real file gives from the part that has been consumed. */
struct conv_error *conv_stream_check_expansion(const struct conv_stream *stream, uint64_t size);

struct conv_error *conv_stream_fill(struct conv_stream *stream, size_t size);

/*
 * Shows the bytes ahead: at least `size` of them, unless the stream ends first. They stay valid
 * until the next peek or seek.
 */
static inline struct conv_error *conv_stream_peek(struct conv_stream *stream, size_t size,
						  struct conv_cursor *bytes)
{
	if (stream->end - stream->next < size)
		CONV_TRY(conv_stream_fill(stream, size));
	*bytes = conv_cursor_over(stream->buffer + stream->next, stream->end - stream->next);
	return NULL;
}

/* Steps over bytes that the last peek showed. */
static inline void conv_stream_consume(struct conv_stream *stream, size_t size)
{
	stream->next += size;
	stream->offset += size;
}

/* Stops at the end if `offset` is past it. A pipe goes back only within its last peek. */
struct conv_error *conv_stream_seek(struct conv_stream *stream, uint64_t offset);

/* Seeks ahead past bytes that others have read, which count as progress. */
struct conv_error *conv_stream_pass_over(struct conv_stream *stream, uint64_t offset);

/* Seeks, then shows exactly `size` bytes. The cursor is overrun if the stream has fewer. */
struct conv_error *conv_stream_peek_at(struct conv_stream *stream, uint64_t offset, size_t size,
				       struct conv_cursor *bytes);

#endif
