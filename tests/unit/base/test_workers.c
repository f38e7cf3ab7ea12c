#include "base/host/workers.h"
#include "support/unit.h"

#include <stdatomic.h>

enum {
	JOBS = 2000,
	WORKERS = 4
};

struct record {
	_Atomic int runs[JOBS];
	_Atomic int at_work[WORKERS];
	_Atomic bool shared_a_worker;
	size_t first_failing;
};

static struct conv_error *work(void *context, size_t worker, size_t job)
{
	struct record *record = context;
	if (atomic_fetch_add(&record->at_work[worker], 1) != 0)
		record->shared_a_worker = true;
	record->runs[job] += 1;
	record->at_work[worker] -= 1;
	return job < record->first_failing ? NULL : conv_error_create(CONV_IO, "job %zu.", job);
}

UNIT_TEST(each_job_runs_once)
{
	struct record record = { .first_failing = JOBS };
	assert_succeeds(conv_run_jobs(JOBS, WORKERS, work, &record));
	for (size_t job = 0; job < JOBS; job++)
		assert_int_equal(record.runs[job], 1);
	assert_false(record.shared_a_worker);
}

UNIT_TEST(the_first_failure_is_reported)
{
	for (int round = 0; round < 50; round++) {
		struct record record = { .first_failing = 1500 };
		assert_fails(conv_run_jobs(JOBS, WORKERS, work, &record), CONV_IO, "job 1500.");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_job_runs_once),
		cmocka_unit_test(the_first_failure_is_reported),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
