#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void conv_buffer_deinit(struct conv_buffer *buffer)
{
	conv_vector_deinit(&buffer->bytes);
	buffer->failed = false;
}

static inline void append_digits(struct conv_buffer *buffer, uint64_t value, unsigned int base)
{
	char digits[20];
	size_t first = sizeof(digits);
	do {
		digits[--first] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value != 0);
	conv_buffer_append(buffer, digits + first, sizeof(digits) - first);
}

void conv_buffer_append_decimal(struct conv_buffer *buffer, uint64_t value)
{
	append_digits(buffer, value, 10);
}

void conv_buffer_append_hex(struct conv_buffer *buffer, uint64_t value)
{
	append_digits(buffer, value, 16);
}

void conv_buffer_append_u64(struct conv_buffer *buffer, uint64_t value)
{
	uint8_t bytes[sizeof(value)];
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)(value >> (8 * i));
	conv_buffer_append(buffer, bytes, sizeof(bytes));
}

void conv_buffer_append_uleb128(struct conv_buffer *buffer, uint64_t value)
{
	uint8_t bytes[10];
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size++] = (uint8_t)value;
	conv_buffer_append(buffer, bytes, size);
}

void conv_buffer_format(struct conv_buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text;
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		buffer->failed = true;
		return;
	}
	conv_buffer_append(buffer, text, (size_t)length);
	free(text);
}

const char *conv_buffer_text(struct conv_buffer *buffer)
{
	conv_buffer_append(buffer, "", 1);
	if (buffer->failed)
		return "";
	buffer->bytes.count--;
	return buffer->bytes.items;
}

struct conv_error *conv_buffer_status(const struct conv_buffer *buffer)
{
	return buffer->failed ? conv_error_no_memory() : NULL;
}
