/* Bounded scanning of text. Each call that returns bool consumes nothing when it gives false. */
#ifndef CONV_INPUT_SCAN_H
#define CONV_INPUT_SCAN_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/util.h"

struct conv_scan {
	const char *next;
	const char *end;
};

/* One more than the value of each hex digit; 0 for other bytes. */
extern const uint8_t conv_scan_digits[256];

static inline size_t conv_scan_left(struct conv_scan scan)
{
	return (size_t)(scan.end - scan.next);
}

static inline bool conv_scan_is_done(struct conv_scan scan)
{
	return scan.next == scan.end;
}

static inline bool conv_is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static inline bool conv_is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static inline bool conv_scan_literal(struct conv_scan *scan, const char *text)
{
	size_t length = strlen(text);
	if (conv_scan_left(*scan) < length || memcmp(scan->next, text, length) != 0)
		return false;
	scan->next += length;
	return true;
}

/* Consumes from the end. */
static inline bool conv_scan_suffix(struct conv_scan *scan, const char *text)
{
	size_t length = strlen(text);
	if (conv_scan_left(*scan) < length || memcmp(scan->end - length, text, length) != 0)
		return false;
	scan->end -= length;
	return true;
}

static inline bool conv_scan_starts_with(struct conv_scan scan, const char *text)
{
	return conv_scan_literal(&scan, text);
}

static inline bool conv_scan_ends_with(struct conv_scan scan, const char *text)
{
	return conv_scan_suffix(&scan, text);
}

static inline void conv_scan_blanks(struct conv_scan *scan)
{
	while (scan->next < scan->end && conv_is_blank(*scan->next))
		scan->next++;
}

static inline struct conv_scan conv_scan_trimmed(struct conv_scan scan)
{
	conv_scan_blanks(&scan);
	while (scan.next < scan.end && conv_is_blank(scan.end[-1]))
		scan.end--;
	return scan;
}

/* Consumes and returns all before the next blank. */
static inline struct conv_scan conv_scan_word(struct conv_scan *scan)
{
	const char *start = scan->next;
	while (scan->next < scan->end && !conv_is_blank(*scan->next))
		scan->next++;
	return (struct conv_scan){ start, scan->next };
}

/* Converts the lower-case hex digits that start 16 bytes, side by side. Returns their number. */
static inline size_t conv_leading_hex_digits(const char *text, uint64_t *value)
{
#ifdef __SSE2__
	__m128i bytes = _mm_loadu_si128((const void *)text);
	__m128i as_digits = _mm_sub_epi8(bytes, _mm_set1_epi8('0'));
	__m128i as_letters = _mm_sub_epi8(bytes, _mm_set1_epi8('a'));
	__m128i is_digit = _mm_cmpeq_epi8(_mm_min_epu8(as_digits, _mm_set1_epi8(9)), as_digits);
	__m128i is_letter = _mm_cmpeq_epi8(_mm_min_epu8(as_letters, _mm_set1_epi8(5)), as_letters);
	size_t count = (size_t)__builtin_ctz(
		~(unsigned int)_mm_movemask_epi8(_mm_or_si128(is_digit, is_letter)));

	__m128i nibbles = _mm_add_epi8(_mm_and_si128(bytes, _mm_set1_epi8(0xf)),
				       _mm_and_si128(is_letter, _mm_set1_epi8(9)));
	__m128i pairs = _mm_or_si128(_mm_slli_epi16(nibbles, 4), _mm_srli_epi16(nibbles, 8));
	pairs = _mm_and_si128(pairs, _mm_set1_epi16(0xff));
	uint64_t all_sixteen =
		__builtin_bswap64((uint64_t)_mm_cvtsi128_si64(_mm_packus_epi16(pairs, pairs)));
	*value = count > 0 ? all_sixteen >> (64 - 4 * count) : 0;
	return count;
#else
	(void)text;
	*value = 0;
	return 0;
#endif
}

/* One to sixteen digits, without "0x". */
static inline bool conv_scan_hex(struct conv_scan *scan, uint64_t *ret)
{
	const char *next = scan->next;
	uint64_t value = 0;
	if (scan->end - next >= 16)
		next += conv_leading_hex_digits(next, &value);
	for (; next < scan->end && conv_scan_digits[(uint8_t)*next]; next++)
		value = (value << 4) + conv_scan_digits[(uint8_t)*next] - 1;
	if (next == scan->next || next - scan->next > 16)
		return false;
	scan->next = next;
	*ret = value;
	return true;
}

/* Saturates. */
static inline bool conv_scan_decimal(struct conv_scan *scan, uint64_t *ret)
{
	const char *start = scan->next;
	uint64_t value = 0;
	for (; scan->next < scan->end && conv_is_digit(*scan->next); scan->next++)
		value = conv_saturating_add(conv_saturating_multiply(value, 10),
					    (uint64_t)(*scan->next - '0'));
	if (scan->next == start)
		return false;
	*ret = value;
	return true;
}

/* Whether all of `word` is one number. */
static inline bool conv_scan_is_hex(struct conv_scan word, uint64_t *ret)
{
	uint64_t value;
	if (!conv_scan_hex(&word, &value) || !conv_scan_is_done(word))
		return false;
	*ret = value;
	return true;
}

static inline bool conv_scan_is_decimal(struct conv_scan word, uint64_t *ret)
{
	uint64_t value;
	if (!conv_scan_decimal(&word, &value) || !conv_scan_is_done(word))
		return false;
	*ret = value;
	return true;
}

/* A process or thread id; -1 gives UINT32_MAX. */
bool conv_scan_id(struct conv_scan *scan, uint32_t *ret);

/* Consumes all up to and including the first `text`. */
bool conv_scan_past(struct conv_scan *scan, const char *text);

bool conv_scan_contains(struct conv_scan scan, const char *text);

#endif
