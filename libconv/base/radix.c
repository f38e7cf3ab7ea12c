#include "base/radix.h"

enum {
	DIGIT_BITS = 11,
	DIGIT_VALUES = 1 << DIGIT_BITS
};

/* Items are moved as whole words. */
struct words {
	uint64_t *first;
	size_t count;
	size_t per_item;
};

static inline __attribute__((always_inline)) void sort_by_digit(struct words from, uint64_t *to,
								unsigned int shift)
{
	size_t places[DIGIT_VALUES] = { 0 };
	for (size_t i = 0; i < from.count; i += from.per_item)
		places[(from.first[i] >> shift) % DIGIT_VALUES] += from.per_item;
	size_t next = 0;
	for (size_t digit = 0; digit < DIGIT_VALUES; digit++) {
		size_t size = places[digit];
		places[digit] = next;
		next += size;
	}
	for (size_t i = 0; i < from.count; i += from.per_item) {
		size_t *place = &places[(from.first[i] >> shift) % DIGIT_VALUES];
		for (size_t word = 0; word < from.per_item; word++)
			memcpy(&to[*place + word], &from.first[i + word], sizeof(uint64_t));
		*place += from.per_item;
	}
}

bool conv_sort_by_key(void *items, size_t count, size_t item_size)
{
	size_t per_item = item_size / sizeof(uint64_t);
	struct words from = { items, count * per_item, per_item };

	/* Bits in which all keys agree need no pass, and keys that rise already need none at all.
	 */
	uint64_t varying = 0;
	bool is_sorted = true;
	for (size_t i = per_item; i < from.count; i += per_item) {
		varying |= from.first[i] ^ from.first[0];
		is_sorted &= from.first[i - per_item] <= from.first[i];
	}
	if (is_sorted)
		return true;
	CONV_AUTO_FREE uint64_t *spare = reallocarray(NULL, count, item_size);
	if (!spare)
		return false;
	uint64_t *to = spare;
	while (varying != 0) {
		unsigned int shift = (unsigned int)__builtin_ctzll(varying);
		/* Table entries are the commonest items, and move faster at a constant size. */
		if (per_item == 2)
			sort_by_digit((struct words){ from.first, from.count, 2 }, to, shift);
		else
			sort_by_digit(from, to, shift);
		varying &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
		uint64_t *sorted = to;
		to = from.first;
		from.first = sorted;
	}
	if (from.first != items)
		memcpy(items, from.first, count * item_size);
	return true;
}
