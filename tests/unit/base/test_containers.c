#include "base/radix.h"
#include "base/strings.h"
#include "support/unit.h"

#include <stdio.h>

UNIT_TEST(table_counts_through_growth)
{
	struct conv_table table = { 0 };
	for (uint64_t round = 0; round < 3; round++) {
		for (uint64_t key = 0; key < 20000; key++)
			assert_true(conv_table_add(&table, key << 32, key + 1));
	}
	assert_int_equal(table.count, 20000);
	for (uint64_t key = 0; key < 20000; key++)
		assert_int_equal(conv_table_get(&table, key << 32), 3 * (key + 1));
	assert_int_equal(conv_table_get(&table, 1), 0);
	conv_table_deinit(&table);
}

UNIT_TEST(table_merges_sorts_and_saturates)
{
	struct conv_table a = { 0 };
	struct conv_table b = { 0 };
	assert_true(conv_table_add(&a, UINT64_MAX, UINT64_MAX - 1));
	assert_true(conv_table_add(&b, UINT64_MAX, 5));
	assert_true(conv_table_add(&b, 0, 7));
	assert_true(conv_table_merge(&a, &b));

	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	assert_true(conv_table_sorted(&a, &entries));
	const struct conv_table_entry expected[] = { { 0, 7 }, { UINT64_MAX, UINT64_MAX } };
	assert_int_equal(entries.count, 2);
	assert_memory_equal(entries.items, expected, sizeof(expected));
	conv_table_deinit(&a);
	conv_table_deinit(&b);
}

UNIT_TEST(table_adds_a_list_with_repeated_keys)
{
	struct conv_table_entry entries[300];
	for (size_t i = 0; i < CONV_ARRAY_COUNT(entries); i++)
		entries[i] = (struct conv_table_entry){ i % 100, i % 100 + 1 };
	struct conv_table table = { 0 };
	assert_true(conv_table_add_all(&table, entries, CONV_ARRAY_COUNT(entries)));
	assert_int_equal(table.count, 100);
	for (uint64_t key = 0; key < 100; key++)
		assert_int_equal(conv_table_get(&table, key), 3 * (key + 1));
	conv_table_deinit(&table);
}

static bool is_at_most(const void *item, const void *key)
{
	return *(const uint64_t *)item <= *(const uint64_t *)key;
}

UNIT_TEST(no_guess_changes_a_partition)
{
	CONV_AUTO_VECTOR CONV_VECTOR(uint64_t) evens = { 0 };
	for (uint64_t count = 0; count < 5; count++) {
		for (uint64_t key = 0; key < 12; key++) {
			for (size_t first_guess = 0; first_guess < 7; first_guess++) {
				size_t guess = first_guess;
				size_t found = conv_vector_partition_from(&evens, is_at_most, &key,
									  &guess);
				assert_int_equal(found, CONV_MIN(key / 2, count));
				assert_int_equal(guess, found);
			}
		}
		assert_true(conv_vector_push(&evens, 2 * count + 2));
	}
}

UNIT_TEST(equal_strings_share_a_number)
{
	struct conv_strings strings = { 0 };
	for (unsigned int i = 0; i < 10000; i++) {
		char text[16];
		size_t length = (size_t)snprintf(text, sizeof(text), "name%u", i % 5000);
		const char *kept = conv_strings_intern(&strings, text, length);
		assert_string_equal(kept, text);
		assert_int_equal(conv_strings_number(kept), i % 5000);
	}
	assert_null(conv_strings_find(&strings, "name", 4));
	assert_ptr_not_equal(conv_strings_intern(&strings, "a\0b", 3),
			     conv_strings_intern(&strings, "a\0c", 3));
	conv_strings_deinit(&strings);
}

UNIT_TEST(vector_refuses_an_impossible_size)
{
	CONV_AUTO_VECTOR CONV_VECTOR(uint64_t) numbers = { 0 };
	assert_true(conv_vector_push(&numbers, 1));
	assert_false(conv_vector_reserve(&numbers, SIZE_MAX));
	assert_int_equal(numbers.count, 1);
}

static int compare_entries(const void *left, const void *right)
{
	const struct conv_table_entry *a = left;
	const struct conv_table_entry *b = right;
	return a->key != b->key ? CONV_COMPARE(a->key, b->key) : CONV_COMPARE(a->value, b->value);
}

UNIT_TEST(sorting_by_key_agrees_with_qsort)
{
	enum {
		COUNT = 3000
	};
	const uint64_t masks[] = { 0, 0x70, 0xfff00000fff, UINT64_C(7) << 61, UINT64_MAX };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(masks); i++) {
		struct conv_table_entry ours[COUNT];
		struct conv_table_entry expected[COUNT];
		for (uint64_t n = 0; n < COUNT; n++)
			ours[n] =
				(struct conv_table_entry){ n * 0x9e3779b97f4a7c15U & masks[i], n };
		memcpy(expected, ours, sizeof(ours));
		qsort(expected, COUNT, sizeof(*expected), compare_entries);
		assert_true(conv_sort_by_key(ours, COUNT, sizeof(*ours)));
		assert_memory_equal(ours, expected, sizeof(ours));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_counts_through_growth),
		cmocka_unit_test(table_merges_sorts_and_saturates),
		cmocka_unit_test(table_adds_a_list_with_repeated_keys),
		cmocka_unit_test(no_guess_changes_a_partition),
		cmocka_unit_test(sorting_by_key_agrees_with_qsort),
		cmocka_unit_test(equal_strings_share_a_number),
		cmocka_unit_test(vector_refuses_an_impossible_size),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
