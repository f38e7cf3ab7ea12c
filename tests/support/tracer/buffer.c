#include "buffer.h"

#include <string.h>

#include "fail.h"

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size == 0)
		return;
	if (size > buffer->capacity - buffer->size) {
		buffer->capacity = 2 * (buffer->size + size);
		buffer->bytes = resize(buffer->bytes, buffer->capacity);
	}
	memcpy(buffer->bytes + buffer->size, bytes, size);
	buffer->size += size;
}

void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
	buffer_put(buffer, &value, sizeof(value));
}

void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	buffer_put(buffer, &value, sizeof(value));
}

size_t padded_length(const char *text)
{
	return (strlen(text) + 8) & ~(size_t)7;
}

void buffer_put_padded(struct buffer *buffer, const char *text)
{
	static const char zeros[8];
	size_t length = strlen(text);

	buffer_put(buffer, text, length);
	buffer_put(buffer, zeros, padded_length(text) - length);
}
