/* Bounded scanning of text. Each call that returns bool consumes nothing when it gives false. */
#ifndef CONV_INPUT_SCAN_H
#define CONV_INPUT_SCAN_H

#include "base/build_id.h"
#include "input/hex.h"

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

/* One to sixteen digits, without "0x". */
static inline bool conv_scan_hex(struct conv_scan *scan, uint64_t *ret)
{
	const char *next = scan->next;
	uint64_t value = 0;
	if (scan->end - next >= CONV_HEX_BLOCK)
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

/* Pairs of hex digits, if any. Zeros alone, which recorders write for no id, give size 0. */
bool conv_scan_build_id(struct conv_scan *scan, struct conv_build_id *ret);

/* Consumes all up to and including the first `text`. */
bool conv_scan_past(struct conv_scan *scan, const char *text);

bool conv_scan_contains(struct conv_scan scan, const char *text);

#endif
