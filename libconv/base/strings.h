/* A set of strings, each stored once and numbered from 0 as added. A zeroed set is empty. */
#ifndef CONV_BASE_STRINGS_H
#define CONV_BASE_STRINGS_H

#include "base/arena.h"
#include "base/table.h"

struct conv_strings {
	struct conv_arena arena;
	struct conv_table by_hash;
	CONV_VECTOR(const char *) all;
};

void conv_strings_deinit(struct conv_strings *strings);

/*
 * Returns the set's terminated copy of `length` bytes, which lives as long as the set, or NULL if
 * out of memory. Equal strings give equal pointers, aligned for 32-bit integers.
 */
const char *conv_strings_intern(struct conv_strings *strings, const char *text, size_t length);

/* The set's copy of a string, or NULL if it has none. */
const char *conv_strings_find(const struct conv_strings *strings, const char *text, size_t length);

/* The number of a string that one of the calls above returned: its index in `all`. */
uint32_t conv_strings_number(const char *interned);

/* The length of such a string, without a search for its end. */
size_t conv_strings_length(const char *interned);

/* Orders an array of `const char *` as bytes. */
int conv_compare_strings(const void *left, const void *right);

#endif
