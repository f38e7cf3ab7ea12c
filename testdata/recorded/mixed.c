/* Mixes threads, forks, signals and sleeps, checks every result, and ends with status 42. */
#include <stdatomic.h>
#include <sys/epoll.h>

#include "common.h"

enum {
	ROUNDS = 10,
	WORK = 100000,
	SIGNALS_PER_CHILD = 5,
	ALL_IS_WELL = 42,
};

static uint64_t expected;
static atomic_int handled;

static void compute(void)
{
	CHECK(churn(1, WORK) == expected);
}

static void count_signal(int signal_number)
{
	(void)signal_number;
	handled++;
}

static void *sleep_and_compute(void *unused)
{
	int poller = epoll_create1(0);
	for (int i = 0; i < ROUNDS; i++) {
		compute();
		long start_ms = milliseconds(CLOCK_MONOTONIC);
		struct epoll_event event;
		CHECK(epoll_wait(poller, &event, 1, 3) == 0);
		compute();
		sleep_for(2);
		CHECK(milliseconds(CLOCK_MONOTONIC) - start_ms >= 5);
	}
	return unused;
}

static void *signal_self(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		compute();
		CHECK(raise(SIGUSR1) == 0 && raise(SIGTRAP) == 0);
		sleep_for(1);
	}
	return unused;
}

static void signal_parent_and_die(void)
{
	for (int i = 0; i < SIGNALS_PER_CHILD; i++) {
		compute();
		CHECK(sigqueue(getppid(), SIGRTMIN, (union sigval){ .sival_int = i }) == 0);
	}
	CHECK(raise(SIGTERM) == 0);
}

static void exec_true(void)
{
	compute();
	CHECK(execlp("true", "true", NULL) == 0);
}

int main(void)
{
	expected = churn(1, WORK);
	handle(SIGUSR1, count_signal);
	handle(SIGTRAP, count_signal);
	sigset_t queued = block(SIGRTMIN);
	pthread_t threads[] = { start_thread(sleep_and_compute, NULL),
				start_thread(sleep_and_compute, NULL),
				start_thread(signal_self, NULL) };
	for (int round = 0; round < ROUNDS; round++) {
		pid_t sender = start_child(signal_parent_and_die);
		pid_t other = start_child(exec_true);
		for (int i = 0; i < SIGNALS_PER_CHILD; i++) {
			siginfo_t info;
			CHECK(sigwaitinfo(&queued, &info) == SIGRTMIN);
			CHECK(info.si_pid == sender && info.si_value.sival_int == i);
		}
		CHECK(status_of(sender) == SIGTERM);
		CHECK(status_of(other) == 0);
	}
	for (size_t i = 0; i < COUNT(threads); i++)
		join(threads[i]);
	CHECK(handled == 2 * ROUNDS);
	printf("%llx\n", (unsigned long long)expected);
	return ALL_IS_WELL;
}
