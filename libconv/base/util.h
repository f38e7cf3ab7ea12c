/* Small things that every module needs. */
#ifndef CONV_BASE_UTIL_H
#define CONV_BASE_UTIL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CONV_SECOND_NS UINT64_C(1000000000)

#define CONV_ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CONV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CONV_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sorting. */
#define CONV_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Calls `function` with the variable's address when it leaves scope. */
#define CONV_CLEANUP(function) __attribute__((cleanup(function)))

/* Marks a pointer that is freed when it leaves scope. */
#define CONV_AUTO_FREE CONV_CLEANUP(conv_free_pointer)

static inline void conv_free_pointer(void *address_of_pointer)
{
	void *pointer;
	memcpy((void *)&pointer, address_of_pointer, sizeof(pointer));
	free(pointer);
}

/* Counts saturate: a huge count must never wrap round to a cold one. */
static inline uint64_t conv_saturating_add(uint64_t a, uint64_t b)
{
	uint64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline void conv_accumulate(uint64_t *sum, uint64_t amount)
{
	*sum = conv_saturating_add(*sum, amount);
}

static inline uint64_t conv_saturating_multiply(uint64_t a, uint64_t b)
{
	uint64_t product;
	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline double conv_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

/* The ending of an English noun that follows `count`. */
static inline const char *conv_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static inline bool conv_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool conv_ends_with(const char *text, const char *suffix)
{
	size_t text_length = strlen(text);
	size_t suffix_length = strlen(suffix);
	return text_length >= suffix_length &&
	       strcmp(text + text_length - suffix_length, suffix) == 0;
}

/* The last component of a path. Points into `path`. */
static inline const char *conv_file_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

#endif
