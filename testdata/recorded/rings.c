/* Spends most of its time in io_uring's waits, and fails if one ends before its timeout. */
#include <fcntl.h>
#include <liburing.h>

#include "common.h"

enum {
	WORK_MS = 400,
	READ_SIZE = 1 << 20,
};

static int zeros;

static long thread_ms(void)
{
	return milliseconds(CLOCK_THREAD_CPUTIME_ID);
}

/* The read is done as it is submitted, so a tick is most likely to come just before the wait. */
static void read_and_wait(struct io_uring *ring)
{
	static char buffer[READ_SIZE];
	struct __kernel_timespec timeout = { .tv_nsec = 50000 };
	io_uring_prep_read(io_uring_get_sqe(ring), zeros, buffer, sizeof(buffer), 0);
	io_uring_prep_timeout(io_uring_get_sqe(ring), &timeout, 0, 0);
	CHECK(io_uring_submit_and_wait(ring, 2) == 2);
	CHECK(io_uring_cq_ready(ring) == 2);
	io_uring_cq_advance(ring, 2);
}

static void use_ring(void)
{
	struct io_uring ring;
	CHECK(io_uring_queue_init(4, &ring, 0) == 0);
	for (long end_ms = thread_ms() + WORK_MS; thread_ms() < end_ms;) {
		read_and_wait(&ring);
		churn(1, 10000);
	}
	io_uring_queue_exit(&ring);
}

/* Until its first ring, it looks like any program that is worth taking segments from. */
static void plain_calls_first(void)
{
	for (long end_ms = thread_ms() + WORK_MS / 2; thread_ms() < end_ms;)
		churn(1, 200);
	use_ring();
}

/* The wait for input is a moment at which it can be attached to. */
static void on_demand(void)
{
	work_for(WORK_MS);
	for (char byte; read(STDIN_FILENO, &byte, 1) == 1;)
		plain_calls_first();
}

int main(int count, char **words)
{
	static const struct scenario scenarios[] = {
		{ "at-once", use_ring },
		{ "plain-calls-first", plain_calls_first },
		{ "on-demand", on_demand },
	};
	CHECK((zeros = open("/dev/zero", O_RDONLY)) >= 0);
	run_scenario(scenarios, COUNT(scenarios), count > 1 ? words[1] : NULL);
	return EXIT_SUCCESS;
}
