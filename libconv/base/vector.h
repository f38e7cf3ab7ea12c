/* Growable arrays of any type. A zeroed vector is empty. */
#ifndef CONV_BASE_VECTOR_H
#define CONV_BASE_VECTOR_H

#include <assert.h>

#include "base/util.h"

/* The members of a vector: `struct frames CONV_VECTOR_OF(struct frame);` names the type. */
#define CONV_VECTOR_OF(type)     \
	{                        \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}
#define CONV_VECTOR(type) struct CONV_VECTOR_OF(type)

/* Marks a local vector whose items are freed when it leaves scope. */
#define CONV_AUTO_VECTOR CONV_CLEANUP(conv_free_pointer)

/* Makes room for `extra` more items. False if out of memory, as for push and insert. */
#define conv_vector_reserve(vector, extra)                                                         \
	((vector)->capacity - (vector)->count >= (size_t)(extra) ||                                \
	 conv_vector_grow((void *)&(vector)->items, &(vector)->capacity, (vector)->count, (extra), \
			  sizeof(*(vector)->items)))

#define conv_vector_push(vector, ...)                                     \
	({                                                                \
		bool has_room = conv_vector_reserve(vector, 1);           \
		if (has_room) {                                           \
			assert((vector)->items);                          \
			(vector)->items[(vector)->count] = (__VA_ARGS__); \
			(vector)->count += 1;                             \
		}                                                         \
		has_room;                                                 \
	})

#define conv_vector_insert(vector, index, ...)                                         \
	({                                                                             \
		bool has_room = conv_vector_reserve(vector, 1);                        \
		if (has_room) {                                                        \
			assert((vector)->items);                                       \
			__typeof__((vector)->items) place = (vector)->items + (index); \
			memmove((void *)(place + 1), (void *)place,                    \
				((vector)->count - (index)) * sizeof(*place));         \
			*place = (__VA_ARGS__);                                        \
			(vector)->count += 1;                                          \
		}                                                                      \
		has_room;                                                              \
	})

#define conv_vector_remove(vector, index)                                          \
	({                                                                         \
		size_t removed_index = (size_t)(index);                            \
		__typeof__((vector)->items) gap = (vector)->items + removed_index; \
		(vector)->count -= 1;                                              \
		memmove((void *)gap, (void *)(gap + 1),                            \
			((vector)->count - removed_index) * sizeof(*gap));         \
	})

#define conv_vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each item in turn. */
#define conv_vector_for_each(item, vector)                         \
	for (__typeof__(&*(vector)->items) item = (vector)->items; \
	     item && item < (vector)->items + (vector)->count; item++)

#define conv_vector_sort(vector, compare) \
	conv_sort((void *)(vector)->items, (vector)->count, sizeof(*(vector)->items), compare)

/* The index of the first item for which `is_before(item, key)` is false; the vector is sorted. */
#define conv_vector_partition(vector, is_before, key)                                            \
	conv_partition((const void *)(vector)->items, (vector)->count, sizeof(*(vector)->items), \
		       is_before, key)

/* The same, but it first tries the index in `*guess`, and leaves the answer there. */
#define conv_vector_partition_from(vector, is_before, key, guess)           \
	conv_partition_from((const void *)(vector)->items, (vector)->count, \
			    sizeof(*(vector)->items), is_before, key, guess)

#define conv_vector_deinit(vector) \
	(free((void *)(vector)->items), (void)memset((vector), 0, sizeof(*(vector))))

bool conv_vector_grow(void *address_of_items, size_t *capacity, size_t count, size_t extra,
		      size_t item_size);

/* qsort, except that `items` may be NULL when there are none. */
void conv_sort(void *items, size_t count, size_t item_size,
	       int (*compare)(const void *, const void *));

static inline size_t conv_partition(const void *items, size_t count, size_t item_size,
				    bool (*is_before)(const void *item, const void *key),
				    const void *key)
{
	size_t low = 0;
	size_t high = count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (is_before((const char *)items + middle * item_size, key))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline size_t conv_partition_from(const void *items, size_t count, size_t item_size,
					 bool (*is_before)(const void *item, const void *key),
					 const void *key, size_t *guess)
{
	const char *bytes = items;
	if (*guess > count || (*guess > 0 && !is_before(bytes + (*guess - 1) * item_size, key)) ||
	    (*guess < count && is_before(bytes + *guess * item_size, key)))
		*guess = conv_partition(items, count, item_size, is_before, key);
	return *guess;
}

#endif
