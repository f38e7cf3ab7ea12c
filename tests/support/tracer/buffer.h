/* A growing run of bytes in the host's byte order, which perf.data uses too. */
#ifndef TRACER_BUFFER_H
#define TRACER_BUFFER_H

#include <stddef.h>
#include <stdint.h>

/* Starts out zeroed. The owner frees `bytes`. */
struct buffer {
	unsigned char *bytes;
	size_t size;
	size_t capacity;
};

void buffer_put(struct buffer *buffer, const void *bytes, size_t size);
void buffer_put_u32(struct buffer *buffer, uint32_t value);
void buffer_put_u64(struct buffer *buffer, uint64_t value);

/* The length of `text` with its terminator, rounded up to eight bytes. */
size_t padded_length(const char *text);

/* Appends `text` and zeros, padded_length(text) bytes in all. */
void buffer_put_padded(struct buffer *buffer, const char *text);

#endif
