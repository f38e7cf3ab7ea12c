/*
 * Usage: busy threads|forks|signals COUNT STEPS
 * Each of COUNT threads, child processes or signal handlers computes for STEPS steps.
 * The threads run together, the others one after another.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long steps;
static pthread_barrier_t all_started;

static void compute(void)
{
	volatile uint64_t number = 27;
	for (long i = 0; i < steps; i++)
		number = number % 2 ? 3 * number + 1 : number / 2;
}

static void *run_thread(void *unused)
{
	pthread_barrier_wait(&all_started);
	compute();
	return unused;
}

static int run_threads(unsigned int count)
{
	pthread_barrier_init(&all_started, NULL, count);
	for (unsigned int i = 0; i < count; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, run_thread, NULL) != 0)
			return 1;
	}
	/* The process ends with its last thread. */
	pthread_exit(NULL);
}

static int run_forks(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		pid_t child = fork();
		if (child == 0) {
			compute();
			_exit(0);
		}
		int status;
		if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
			return 1;
	}
	return 0;
}

static void handle_signal(int number)
{
	(void)number;
	compute();
}

static int run_signals(unsigned int count)
{
	struct sigaction action = { .sa_handler = handle_signal };
	sigaction(SIGUSR1, &action, NULL);
	for (unsigned int i = 0; i < count; i++)
		raise(SIGUSR1);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	unsigned int count = (unsigned int)strtoul(argv[2], NULL, 10);
	steps = strtol(argv[3], NULL, 10);
	if (strcmp(argv[1], "threads") == 0)
		return run_threads(count);
	if (strcmp(argv[1], "forks") == 0)
		return run_forks(count);
	return strcmp(argv[1], "signals") == 0 ? run_signals(count) : 2;
}
