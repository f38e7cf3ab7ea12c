#include "base/vector.h"

bool conv_vector_grow(void *address_of_items, size_t *capacity, size_t count, size_t extra,
		      size_t item_size)
{
	size_t needed;
	if (__builtin_add_overflow(count, extra, &needed))
		return false;
	size_t new_capacity = CONV_MAX(needed, *capacity + *capacity / 2 + 2);

	void *items;
	memcpy((void *)&items, address_of_items, sizeof(items));
	items = reallocarray(items, new_capacity, item_size);
	if (!items)
		return false;
	memcpy(address_of_items, (void *)&items, sizeof(items));
	*capacity = new_capacity;
	return true;
}

void conv_sort(void *items, size_t count, size_t item_size,
	       int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, item_size, compare);
}
