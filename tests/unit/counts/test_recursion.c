#include "counts/recursion.h"
#include "support/unit.h"

enum {
	CALL_SITES = 3,
	DEPTH = 10,
	CHAIN_COUNT = 59049, /* all chains of that depth */
};

/* Cuts out the first repeat of each length, again and again. */
static size_t fold_slowly(uint32_t *frames, size_t count)
{
	for (size_t length = 1; length <= count / 2; length++) {
		for (size_t start = 0; start + 2 * length <= count;) {
			uint32_t *first = frames + start;
			if (memcmp(first, first + length, length * sizeof(*frames)) != 0) {
				start++;
				continue;
			}
			count -= length;
			memmove(first, first + length, (count - start) * sizeof(*frames));
		}
	}
	return count;
}

UNIT_TEST(a_repeat_is_found_wherever_it_starts)
{
	for (uint32_t number = 0; number < CHAIN_COUNT; number++) {
		uint32_t frames[DEPTH];
		for (uint32_t i = 0, digits = number; i < DEPTH; i++, digits /= CALL_SITES)
			frames[i] = digits % CALL_SITES;
		uint32_t expected[DEPTH];
		memcpy(expected, frames, sizeof(frames));
		size_t count = fold_slowly(expected, DEPTH);

		assert_int_equal(conv_fold_recursion(frames, DEPTH, SIZE_MAX), count);
		assert_memory_equal(frames, expected, count * sizeof(*frames));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_repeat_is_found_wherever_it_starts),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
