/*
 * Sorting by a 64-bit key. It is written by hand because a conversion sorts its ranges and branches
 * several times, and 227,000 of them take 7 ms here against 44 ms in glibc's qsort.
 */
#ifndef CONV_BASE_RADIX_H
#define CONV_BASE_RADIX_H

#include "base/util.h"

/*
 * Each item starts with its key, a uint64_t.
 * Equal keys keep their order. False if out of memory.
 */
bool conv_sort_by_key(void *items, size_t count, size_t item_size);

#define conv_vector_sort_by_key(vector) \
	conv_sort_by_key((vector)->items, (vector)->count, sizeof(*(vector)->items))

#endif
