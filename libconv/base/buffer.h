/*
 * A growing run of bytes or text. Running out of memory marks the buffer as failed and makes later
 * calls do nothing, so a writer checks once. A zeroed buffer is empty.
 */
#ifndef CONV_BASE_BUFFER_H
#define CONV_BASE_BUFFER_H

#include "base/error.h"
#include "base/vector.h"

struct conv_buffer {
	CONV_VECTOR(char) bytes;
	bool failed;
};

#define CONV_AUTO_BUFFER CONV_CLEANUP(conv_buffer_deinit)

void conv_buffer_deinit(struct conv_buffer *buffer);

/* Inline, since writers mostly append a byte or two, whose number the compiler knows. */
static inline void conv_buffer_append(struct conv_buffer *buffer, const void *bytes, size_t size)
{
	if (buffer->failed || !conv_vector_reserve(&buffer->bytes, size)) {
		buffer->failed = true;
	} else if (size > 0) {
		memcpy(buffer->bytes.items + buffer->bytes.count, bytes, size);
		buffer->bytes.count += size;
	}
}

static inline void conv_buffer_append_text(struct conv_buffer *buffer, const char *text)
{
	conv_buffer_append(buffer, text, strlen(text));
}

void conv_buffer_append_decimal(struct conv_buffer *buffer, uint64_t value);
void conv_buffer_append_hex(struct conv_buffer *buffer, uint64_t value);
void conv_buffer_append_u64(struct conv_buffer *buffer, uint64_t value);
void conv_buffer_append_uleb128(struct conv_buffer *buffer, uint64_t value);
CONV_PRINTF(2) void conv_buffer_format(struct conv_buffer *buffer, const char *format, ...);

/* The contents as a string, valid until the buffer changes; "" if it failed. */
const char *conv_buffer_text(struct conv_buffer *buffer);

/* The out-of-memory error if the buffer failed, else NULL. */
struct conv_error *conv_buffer_status(const struct conv_buffer *buffer);

#endif
