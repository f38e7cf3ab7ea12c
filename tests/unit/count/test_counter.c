#include "count/counter.h"
#include "support/history.h"
#include "support/unit.h"

enum {
	PID = 1,
	APP = 0x10000,
	LIBRARY = 0x20000,
	NOWHERE = 0x30000,
	REPEAT = 3
};

struct fixture {
	struct history history;
	struct conv_counter counter;
};

static void fixture_deinit(struct fixture *fixture)
{
	conv_counter_deinit(&fixture->counter);
	history_deinit(&fixture->history);
}

static void add(struct fixture *fixture, const struct conv_branch *branches, size_t branch_count)
{
	history_map(&fixture->history, 1, PID, APP, "/app");
	history_map(&fixture->history, 1, PID, LIBRARY, "/library");
	struct conv_view view = history_view(&fixture->history, 2, PID);
	struct conv_sample sample = {
		.repeat = REPEAT,
		.branches = branches,
		.branch_count = branch_count,
	};
	bool is_mapped;
	assert_succeeds(
		conv_counter_add_branches(&fixture->counter, &view, &sample, 0, &is_mapped));
	assert_true(is_mapped);
}

/* Returns the app's tally. The newest branch must land in the app. */
static const struct conv_tally *count(struct fixture *fixture, const struct conv_branch *branches,
				      size_t branch_count)
{
	add(fixture, branches, branch_count);
	assert_succeeds(conv_counter_finish(&fixture->counter));
	return fixture->counter.tallies.items[0];
}

static uint64_t get(const struct conv_table *table, uint32_t first, uint32_t second)
{
	return conv_table_get(table, conv_offset_pair(first, second));
}

UNIT_TEST(a_call_into_a_library_counts_in_both)
{
	CONV_CLEANUP(fixture_deinit) struct fixture fixture = { 0 };
	const struct conv_branch stack[] = {
		{ APP + 40, APP + 10, 0 },
		{ LIBRARY + 9, APP + 25, 0 },
		{ APP + 20, LIBRARY + 5, 0 },
		{ APP + 40, APP + 10, 0 },
	};
	const struct conv_tally *app = count(&fixture, stack, CONV_ARRAY_COUNT(stack));
	assert_int_equal(app->samples.by_branches, REPEAT);
	assert_int_equal(get(&app->counts.branches, 40, 10), 2 * REPEAT);
	assert_int_equal(get(&app->counts.branches, CONV_OFFSET_EXTERNAL, 25), REPEAT);
	assert_int_equal(get(&app->counts.ranges, 25, 40), REPEAT);
	assert_int_equal(get(&app->counts.ranges, 10, 20), REPEAT);
	assert_int_equal(app->counts.ranges.count, 2);
	const struct conv_tally *library = fixture.counter.tallies.items[1];
	assert_int_equal(get(&library->counts.ranges, 5, 9), REPEAT);
}

UNIT_TEST(foreign_and_untaken_entries_do_not_part_neighbours)
{
	CONV_CLEANUP(fixture_deinit) struct fixture fixture = { 0 };
	const struct conv_branch stack[] = {
		{ APP + 40, APP + 10, 0 },
		{ NOWHERE, LIBRARY, 0 },
		{ APP + 30, APP + 32, CONV_BRANCH_NOT_TAKEN },
		{ APP + 20, APP + 90, CONV_BRANCH_WRONG_PATH },
		{ APP + 40, APP + 10, 0 },
	};
	const struct conv_tally *app = count(&fixture, stack, CONV_ARRAY_COUNT(stack));
	assert_int_equal(get(&app->counts.ranges, 10, 40), REPEAT);
	assert_int_equal(app->counts.ranges.count, 1);
	assert_int_equal(app->counts.branches.count, 1);
}

UNIT_TEST(no_range_runs_backwards_or_joins_two_samples)
{
	CONV_CLEANUP(fixture_deinit) struct fixture fixture = { 0 };
	const struct conv_branch stack[] = { { APP + 40, APP + 10, 0 }, { APP + 20, APP + 50, 0 } };
	add(&fixture, stack, CONV_ARRAY_COUNT(stack));
	const struct conv_tally *app = count(&fixture, stack, CONV_ARRAY_COUNT(stack));
	assert_int_equal(app->counts.ranges.count, 0);
	assert_int_equal(app->counts.backward_ranges, 2 * REPEAT);
}

enum {
	SOURCES = 200,
	TARGETS = 200,
};

static void count_every_pair(struct conv_counter *counter, const struct conv_view *view)
{
	for (uint32_t source = 0; source < SOURCES; source++) {
		struct conv_branch stack[TARGETS];
		for (uint32_t target = 0; target < TARGETS; target++)
			stack[target] = (struct conv_branch){ APP + source, APP + target, 0 };
		struct conv_sample sample = { .repeat = source + 1,
					      .branches = stack,
					      .branch_count = TARGETS };
		bool is_mapped;
		assert_succeeds(conv_counter_add_branches(counter, view, &sample, 0, &is_mapped));
	}
}

UNIT_TEST(additions_that_wait_for_a_large_table_survive_a_merge)
{
	CONV_CLEANUP(fixture_deinit) struct fixture fixture = { 0 };
	CONV_CLEANUP(conv_counter_deinit) struct conv_counter other = { 0 };
	history_map(&fixture.history, 1, PID, APP, "/app");
	struct conv_view view = history_view(&fixture.history, 2, PID);
	count_every_pair(&fixture.counter, &view);
	count_every_pair(&other, &view);
	assert_true(other.batch_count > 0);
	assert_succeeds(conv_counter_merge(&fixture.counter, &other));
	assert_succeeds(conv_counter_finish(&fixture.counter));

	const struct conv_table *branches = &fixture.counter.tallies.items[0]->counts.branches;
	for (uint32_t source = 0; source < SOURCES; source++) {
		for (uint32_t target = 0; target < TARGETS; target++)
			assert_int_equal(get(branches, source, target), 2 * (source + 1));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_call_into_a_library_counts_in_both),
		cmocka_unit_test(foreign_and_untaken_entries_do_not_part_neighbours),
		cmocka_unit_test(no_range_runs_backwards_or_joins_two_samples),
		cmocka_unit_test(additions_that_wait_for_a_large_table_survive_a_merge),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
