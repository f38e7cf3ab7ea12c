/*
 * Converts lower-case hex digits side by side, in blocks of 16 bytes that must all be readable.
 * Script text is mostly addresses, and one takes 2.4 ns here against 41 ns in strtoull, which alone
 * would take half as long as all of llvm-profgen does.
 *
 * Without vector instructions these find no digits, and leave the work to their callers.
 */
#ifndef CONV_INPUT_HEX_H
#define CONV_INPUT_HEX_H

#include "base/util.h"

enum {
	CONV_HEX_BLOCK = 16
};

#if defined(__SSE2__) && defined(__x86_64__)
#include <emmintrin.h>

struct conv_hex_block {
	__m128i is_digit;
	__m128i pairs; /* the value of two digits in each 16 bits */
};

/* Moves `first` to the lowest signed value, so that one comparison tests both ends. */
static inline __m128i conv_bytes_within(__m128i bytes, char first, char count)
{
	__m128i moved = _mm_add_epi8(bytes, _mm_set1_epi8((char)(INT8_MAX - first + 1)));
	return _mm_cmplt_epi8(moved, _mm_set1_epi8((char)(INT8_MIN + count)));
}

static inline struct conv_hex_block conv_hex_block_read(const char *text)
{
	__m128i bytes = _mm_loadu_si128((const void *)text);
	__m128i is_letter = conv_bytes_within(bytes, 'a', 6);
	__m128i nibbles = _mm_add_epi8(_mm_and_si128(bytes, _mm_set1_epi8(0xf)),
				       _mm_and_si128(is_letter, _mm_set1_epi8(9)));
	return (struct conv_hex_block){
		.is_digit = _mm_or_si128(conv_bytes_within(bytes, '0', 10), is_letter),
		.pairs = _mm_srli_epi16(_mm_mullo_epi16(nibbles, _mm_set1_epi16(0x1001)), 8),
	};
}

/* The value of the first `digits` of the 16 that are packed in the lower half. */
static inline uint64_t conv_hex_value(__m128i packed, size_t digits)
{
	return __builtin_bswap64((uint64_t)_mm_cvtsi128_si64(packed)) >> (64 - 4 * digits);
}

/* Returns the number of digits that start the block. */
static inline size_t conv_leading_hex_digits(const char *text, uint64_t *value)
{
	struct conv_hex_block block = conv_hex_block_read(text);
	size_t count = (size_t)__builtin_ctz(~(unsigned int)_mm_movemask_epi8(block.is_digit));
	*value = count > 0 ? conv_hex_value(_mm_packus_epi16(block.pairs, block.pairs), count) : 0;
	return count;
}

/* False unless both blocks start with at least so many `digits`, from 1 to 16. */
static inline bool conv_two_hex_numbers(const char *first, const char *second, size_t digits,
					uint64_t *first_value, uint64_t *second_value)
{
	struct conv_hex_block a = conv_hex_block_read(first);
	struct conv_hex_block b = conv_hex_block_read(second);
	__m128i packed = _mm_packus_epi16(a.pairs, b.pairs);
	*first_value = conv_hex_value(packed, digits);
	*second_value = conv_hex_value(_mm_unpackhi_epi64(packed, packed), digits);
	unsigned int found = (unsigned int)_mm_movemask_epi8(_mm_and_si128(a.is_digit, b.is_digit));
	unsigned int wanted = (1U << digits) - 1;
	return (found & wanted) == wanted;
}

#else

static inline size_t conv_leading_hex_digits(const char *text, uint64_t *value)
{
	(void)text;
	*value = 0;
	return 0;
}

static inline bool conv_two_hex_numbers(const char *first, const char *second, size_t digits,
					uint64_t *first_value, uint64_t *second_value)
{
	return conv_leading_hex_digits(first, first_value) >= digits &&
	       conv_leading_hex_digits(second, second_value) >= digits;
}

#endif
#endif
