/* Spreads work over processes and threads in the way that its first argument names. */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum {
	WORKERS = 3
};

static char *const run_alone[] = { "/proc/self/exe", "alone", NULL };

static void require(bool succeeded, const char *what)
{
	if (!succeeded) {
		fprintf(stderr, "family: %s failed\n", what);
		_exit(EXIT_FAILURE);
	}
}

static bool fork_is_child(void)
{
	pid_t pid = fork();

	require(pid >= 0, "fork");
	return pid == 0;
}

static void wait_for_children(void)
{
	int status;

	while (wait(&status) > 0)
		require(status == 0, "a child");
}

static void alone(void)
{
	work(20);
}

static void forks(void)
{
	for (unsigned i = 0; i < WORKERS; i++) {
		if (fork_is_child()) {
			work(15 + i);
			_exit(EXIT_SUCCESS);
		}
	}
	work(10);
	wait_for_children();
}

static void execs(void)
{
	work(12);
	execv(run_alone[0], run_alone);
	require(false, "exec");
}

/* The C library spawns with vfork and exec. */
static void spawns(void)
{
	for (unsigned i = 0; i < WORKERS; i++) {
		int error = posix_spawn(NULL, run_alone[0], NULL, NULL, run_alone, NULL);
		require(error == 0, "spawn");
	}
	work(10);
	wait_for_children();
}

static void *run_thread(void *unused)
{
	work(14);
	return unused;
}

static void threads(void)
{
	pthread_t workers[WORKERS];

	for (unsigned i = 0; i < WORKERS; i++)
		require(pthread_create(&workers[i], NULL, run_thread, NULL) == 0, "a thread");
	work(10);
	for (unsigned i = 0; i < WORKERS; i++)
		require(pthread_join(workers[i], NULL) == 0, "join");
}

/* A grandchild that works only once both its ancestors have exited and so closed the pipe. */
static void orphan(void)
{
	int ends[2];
	char byte;

	require(pipe(ends) == 0, "pipe");
	work(10);
	if (!fork_is_child())
		return;
	if (!fork_is_child())
		return;
	close(ends[1]);
	require(read(ends[0], &byte, 1) == 0, "read");
	work(20);
}

/* Each plugin is unloaded before the next, which then tends to get its address. */
static void plugins(char **paths)
{
	for (unsigned i = 0; paths[i]; i++) {
		void *plugin = dlopen(paths[i], RTLD_NOW);
		require(plugin != NULL, "dlopen");

		void (*run)(unsigned) = (void (*)(unsigned))dlsym(plugin, "plugin_run");
		require(run != NULL, "dlsym");
		run(12 + (3 * i));
		require(dlclose(plugin) == 0, "dlclose");
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} arrangements[] = {
		{ "alone", alone },  { "fork", forks },	     { "exec", execs },
		{ "spawn", spawns }, { "threads", threads }, { "orphan", orphan },
	};
	const char *name = argc > 1 ? argv[1] : "";

	if (strcmp(name, "plugins") == 0) {
		plugins(argv + 2);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < sizeof(arrangements) / sizeof(arrangements[0]); i++) {
		if (strcmp(name, arrangements[i].name) == 0) {
			arrangements[i].run();
			return EXIT_SUCCESS;
		}
	}
	fputs("usage: family alone|fork|exec|spawn|threads|orphan|plugins FILE...\n", stderr);
	return 2;
}
