#include "collect/steps.h"
#include "support/unit.h"

struct fixture {
	struct conv_steps steps;
	struct conv_counts counts;
};

static void fixture_deinit(struct fixture *fixture)
{
	conv_steps_deinit(&fixture->steps);
	conv_counts_deinit(&fixture->counts);
}

UNIT_TEST(counts_may_outgrow_32_bits)
{
	CONV_CLEANUP(fixture_deinit) struct fixture fixture = { 0 };
	const uint64_t amounts[] = { UINT32_MAX - 1, 1, 1, UINT32_MAX, UINT64_C(1) << 40, 7 };
	uint64_t sum = 0;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(amounts); i++) {
		assert_true(conv_steps_add(&fixture.steps, (struct conv_step_key){ 0 }, amounts[i],
					   &fixture.counts));
		sum += amounts[i];
	}
	assert_true(conv_steps_flush(&fixture.steps, &fixture.counts));
	assert_int_equal(conv_table_get(&fixture.counts.branches, 0), sum);
	assert_int_equal(conv_table_get(&fixture.counts.ranges, 0), sum);
}

UNIT_TEST(more_combinations_than_the_table_holds)
{
	enum {
		SIDE = 800,
		TARGET = 10
	};
	CONV_CLEANUP(fixture_deinit) struct fixture fixture = { 0 };
	for (uint32_t source = 0; source < SIDE; source++) {
		for (uint32_t end = 0; end < SIDE; end++) {
			struct conv_step_key key = { conv_offset_pair(source, TARGET), end };
			assert_true(conv_steps_add(&fixture.steps, key, 1, &fixture.counts));
		}
	}
	assert_true(fixture.steps.count < (size_t)SIDE * SIDE);
	assert_true(conv_steps_flush(&fixture.steps, &fixture.counts));
	for (uint32_t offset = TARGET; offset < SIDE; offset++) {
		assert_int_equal(
			conv_table_get(&fixture.counts.branches, conv_offset_pair(offset, TARGET)),
			SIDE);
		assert_int_equal(
			conv_table_get(&fixture.counts.ranges, conv_offset_pair(TARGET, offset)),
			SIDE);
	}
	assert_int_equal(fixture.counts.backward_ranges, TARGET * SIDE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_may_outgrow_32_bits),
		cmocka_unit_test(more_combinations_than_the_table_holds),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
