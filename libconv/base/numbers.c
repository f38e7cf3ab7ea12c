#include "base/numbers.h"

static int compare_numbers(const void *left, const void *right)
{
	return CONV_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void conv_numbers_settle(struct conv_numbers *numbers)
{
	conv_vector_sort(numbers, compare_numbers);
	size_t kept = 0;
	conv_vector_for_each(number, numbers) {
		if (kept == 0 || *number != numbers->items[kept - 1])
			numbers->items[kept++] = *number;
	}
	numbers->count = kept;
}

static bool is_below(const void *item, const void *key)
{
	return compare_numbers(item, key) < 0;
}

size_t conv_numbers_below(const struct conv_numbers *numbers, uint64_t number)
{
	return conv_vector_partition(numbers, is_below, &number);
}
