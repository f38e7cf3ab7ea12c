/* Makes the calls that a tracer can disturb, and fails if one ends otherwise than it does alone. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "common.h"

enum {
	ROUNDS = 40,
	SHORT_WAIT_MS = 2,
	LONG_WAIT_MS = 50,
	TRANSFER_SIZE = 1 << 20,
};

static pid_t parent;
static int ends[2];
static uint32_t numbers[TRANSFER_SIZE / sizeof(uint32_t)];
static volatile sig_atomic_t handled;

static void count_signal(int signal_number)
{
	(void)signal_number;
	handled++;
}

/* Alone, the parent never notices these. A call whose timeout began anew at each would not end. */
static void send_ignored_signals(void)
{
	while (getppid() == parent && kill(parent, SIGCHLD) == 0)
		sleep_for(1);
}

static void wait_in_each_way(int duration_ms)
{
	int poller = epoll_create1(0);
	sigset_t never_sent = block(SIGUSR2);
	struct timespec duration = { .tv_nsec = duration_ms * MILLISECOND_NS };
	long start_ms = milliseconds(CLOCK_MONOTONIC);

	struct epoll_event event;
	churn(1, 20000);
	CHECK(epoll_wait(poller, &event, 1, duration_ms) == 0);
	churn(2, 20000);
	CHECK(sigtimedwait(&never_sent, NULL, &duration) == -1 && errno == EAGAIN);
	churn(3, 20000);
	sleep_for(duration_ms);
	CHECK(milliseconds(CLOCK_MONOTONIC) - start_ms >= 3L * duration_ms);
	close(poller);
}

static void waits(void)
{
	for (int i = 0; i < ROUNDS; i++)
		wait_in_each_way(SHORT_WAIT_MS);
	wait_in_each_way(LONG_WAIT_MS);
}

static void socket_timeout(void)
{
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	struct timeval timeout = { .tv_usec = LONG_WAIT_MS * 1000L };
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0);
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0);
	char byte = 0;
	CHECK(read(ends[0], &byte, 1) == -1 && errno == EAGAIN);
	while (send(ends[0], numbers, sizeof(numbers), MSG_DONTWAIT) > 0)
		continue;
	CHECK(write(ends[0], &byte, 1) == -1 && errno == EAGAIN);
}

static void read_numbers(void)
{
	close(ends[1]);
	FILE *input = fdopen(ends[0], "r");
	CHECK(input != NULL);
	static uint32_t received[COUNT(numbers)];
	for (int i = 0; i < 2 * ROUNDS; i++) {
		CHECK(fread(received, sizeof(received), 1, input) == 1);
		CHECK(memcmp(received, numbers, sizeof(numbers)) == 0);
	}
	CHECK(fgetc(input) == EOF && fclose(input) == 0);
}

static void write_numbers(void)
{
	for (uint32_t i = 0; i < COUNT(numbers); i++)
		numbers[i] = i;
	pid_t reader = start_child(read_numbers);
	close(ends[0]);
	struct iovec halves[] = { { numbers, TRANSFER_SIZE / 2 },
				  { numbers + COUNT(numbers) / 2, TRANSFER_SIZE / 2 } };
	for (int i = 0; i < ROUNDS; i++) {
		CHECK(write(ends[1], numbers, TRANSFER_SIZE) == TRANSFER_SIZE);
		CHECK(writev(ends[1], halves, COUNT(halves)) == TRANSFER_SIZE);
	}
	close(ends[1]);
	CHECK(status_of(reader) == 0);
}

static void pipe_writes(void)
{
	CHECK(pipe(ends) == 0);
	write_numbers();
}

static void socket_writes(void)
{
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	write_numbers();
}

static void zero_reads(void)
{
	int zero = open("/dev/zero", O_RDONLY);
	CHECK(zero >= 0);
	for (int i = 0; i < 50 * ROUNDS; i++)
		CHECK(read(zero, numbers, TRANSFER_SIZE) == TRANSFER_SIZE);
}

static void send_handled_signals(void)
{
	while (getppid() == parent && kill(parent, SIGUSR1) == 0)
		sleep_for(10);
}

/* An EINTR that the program would get alone must not be hidden. */
static void true_interruptions(void)
{
	handle(SIGUSR1, count_signal);
	start_child(send_handled_signals);
	int poller = epoll_create1(0);
	for (int i = 0; i < 10; i++) {
		int before = handled;
		struct epoll_event event;
		CHECK(epoll_wait(poller, &event, 1, -1) == -1 && errno == EINTR);
		CHECK(handled != before);
	}
}

static void own_traps(void)
{
	handle(SIGTRAP, count_signal);
	for (int i = 0; i < ROUNDS; i++) {
		churn(1, 100000);
		__asm__ volatile("int3");
		CHECK(raise(SIGTRAP) == 0);
	}
	CHECK(handled == 2 * ROUNDS);

	handle(SIGTRAP, SIG_IGN);
	work_for(20);
	CHECK(raise(SIGTRAP) == 0);
	CHECK(signal(SIGTRAP, count_signal) == SIG_IGN);

	sigset_t trap = block(SIGTRAP);
	work_for(20);
	CHECK(sigtimedwait(&trap, NULL, &(struct timespec){ 0 }) == -1);
	CHECK(raise(SIGTRAP) == 0);
	work_for(20);
	CHECK(sigwaitinfo(&trap, NULL) == SIGTRAP && handled == 2 * ROUNDS);
}

static void *run_named(void *name)
{
	static const struct scenario scenarios[] = {
		{ "waits", waits },
		{ "socket-timeout", socket_timeout },
		{ "pipe-writes", pipe_writes },
		{ "socket-writes", socket_writes },
		{ "zero-reads", zero_reads },
		{ "true-interruptions", true_interruptions },
		{ "own-traps", own_traps },
	};
	run_scenario(scenarios, COUNT(scenarios), name);
	return NULL;
}

static void *keep_waiting(void *unused)
{
	block(SIGUSR1);
	for (;;)
		wait_in_each_way(SHORT_WAIT_MS);
	return unused;
}

/* Usage: undisturbed SCENARIO [threaded] */
int main(int count, char **words)
{
	parent = getpid();
	/* While it makes a thread, a thread blocks all signals, and so passes them on. */
	if (count > 2)
		start_thread(keep_waiting, NULL);
	start_child(send_ignored_signals);
	run_named(words[1]);
}
