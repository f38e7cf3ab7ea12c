#include "counts/counts.h"
#include "support/unit.h"

UNIT_TEST(counts_saturate_and_the_earliest_time_stays)
{
	CONV_CLEANUP(conv_triples_deinit) struct conv_triples triples = { 0 };
	const struct conv_triple same[] = {
		{ .count = UINT64_MAX - 1, .first_us = CONV_TIME_UNKNOWN },
		{ .count = 1, .first_us = 5 },
		{ .count = 7, .first_us = 9 },
	};
	assert_true(conv_triples_add(&triples, same, CONV_ARRAY_COUNT(same)));
	assert_int_equal(triples.all.count, 1);
	assert_int_equal(triples.all.items[0].count, UINT64_MAX);
	assert_int_equal(triples.all.items[0].first_us, 5);
}

/* So many that some share every bit of their hash. */
UNIT_TEST(every_branch_with_every_next_one)
{
	enum {
		SIDE = 800,
		TARGET = 10
	};
	CONV_CLEANUP(conv_counts_deinit) struct conv_counts counts = { 0 };
	struct conv_triple row[SIDE];
	for (uint32_t source = 0; source < 2 * SIDE; source++) {
		for (uint32_t next = 0; next < SIDE; next++)
			row[next] = (struct conv_triple){ source % SIDE,	TARGET, next,
							  CONV_OFFSET_EXTERNAL, 1,	0 };
		assert_true(conv_triples_add(&counts.triples, row, SIDE));
	}
	assert_int_equal(counts.triples.all.count, SIDE * SIDE);
	assert_succeeds(conv_counts_derive(&counts, &counts.triples.all, 1));
	for (uint32_t offset = TARGET; offset < SIDE; offset++) {
		assert_int_equal(conv_table_get(&counts.branches, conv_offset_pair(offset, TARGET)),
				 2 * SIDE);
		assert_int_equal(conv_table_get(&counts.ranges, conv_offset_pair(TARGET, offset)),
				 2 * SIDE);
	}
	assert_int_equal(counts.backward_ranges, 2 * TARGET * SIDE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_saturate_and_the_earliest_time_stays),
		cmocka_unit_test(every_branch_with_every_next_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
