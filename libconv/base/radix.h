/* Sorting by a 64-bit key, several times faster than qsort for many items. */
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
