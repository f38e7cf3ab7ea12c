/*
 * Bounded reading of little-endian input. A read past the end gives zeros and marks the cursor as
 * overrun, so a parser reads a whole record and checks once.
 */
#ifndef CONV_BASE_CURSOR_H
#define CONV_BASE_CURSOR_H

#include "base/util.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hwpgo needs a little-endian host");

struct conv_cursor {
	const uint8_t *next;
	size_t left;
	bool overrun;
};

static inline struct conv_cursor conv_cursor_over(const void *bytes, size_t size)
{
	return (struct conv_cursor){ .next = bytes, .left = size };
}

static inline bool conv_cursor_starts_with(struct conv_cursor cursor, const char *text)
{
	size_t size = strlen(text);
	return cursor.left >= size && memcmp(cursor.next, text, size) == 0;
}

/* For a value that the format does not allow: the cursor is then as if it had run past its end. */
static inline void conv_cursor_reject(struct conv_cursor *cursor)
{
	cursor->left = 0;
	cursor->overrun = true;
}

/* Consumes `size` bytes and returns them, or NULL if there are fewer. */
static inline const uint8_t *conv_cursor_take(struct conv_cursor *cursor, uint64_t size)
{
	if (size > cursor->left) {
		conv_cursor_reject(cursor);
		return NULL;
	}
	const uint8_t *bytes = cursor->next;
	if (size > 0)
		cursor->next += size;
	cursor->left -= size;
	return bytes;
}

static inline const uint8_t *conv_cursor_take_array(struct conv_cursor *cursor, uint64_t count,
						    size_t item_size)
{
	return conv_cursor_take(cursor, conv_saturating_multiply(count, item_size));
}

/* Consumes `size` bytes and returns a cursor over them; both are overrun if there are fewer. */
static inline struct conv_cursor conv_cursor_split(struct conv_cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = conv_cursor_take(cursor, size);
	struct conv_cursor part = conv_cursor_over(bytes, bytes ? size : 0);
	part.overrun = cursor->overrun;
	return part;
}

/* A cursor over what lies `offset` bytes or more ahead. Consumes nothing. */
static inline struct conv_cursor conv_cursor_at(struct conv_cursor cursor, uint64_t offset)
{
	conv_cursor_take(&cursor, offset);
	return cursor;
}

static inline uint64_t conv_cursor_integer(struct conv_cursor *cursor, size_t size)
{
	uint64_t value = 0;
	const uint8_t *bytes = conv_cursor_take(cursor, size);
	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline uint8_t conv_cursor_u8(struct conv_cursor *cursor)
{
	return (uint8_t)conv_cursor_integer(cursor, sizeof(uint8_t));
}

static inline uint16_t conv_cursor_u16(struct conv_cursor *cursor)
{
	return (uint16_t)conv_cursor_integer(cursor, sizeof(uint16_t));
}

static inline uint32_t conv_cursor_u32(struct conv_cursor *cursor)
{
	return (uint32_t)conv_cursor_integer(cursor, sizeof(uint32_t));
}

static inline uint64_t conv_cursor_u64(struct conv_cursor *cursor)
{
	return conv_cursor_integer(cursor, sizeof(uint64_t));
}

/* A ULEB128. Gives 0 and overruns the cursor if it is above `largest`. */
static inline uint64_t conv_cursor_uleb128(struct conv_cursor *cursor, uint64_t largest)
{
	uint64_t number = 0;
	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = conv_cursor_u8(cursor);
		uint64_t bits = byte & 0x7f;
		number |= bits << shift;
		if (number >> shift != bits || number > largest)
			break;
		if (byte == bits)
			return number;
	}
	conv_cursor_reject(cursor);
	return 0;
}

/* Consumes a string and its terminator. Gives "" if no terminator comes before the end. */
static inline const char *conv_cursor_string(struct conv_cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;
	const uint8_t *bytes = conv_cursor_take(cursor, length + 1);
	return bytes ? (const char *)bytes : "";
}

#endif
