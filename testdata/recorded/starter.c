/* Starts many brief children, in the way that its first argument names, while it has two threads.
 */
#include <spawn.h>

#include "common.h"

enum {
	CHILDREN = 100,
	CHILD_MS = 5,
	CHILD_STATUS = 7,
};

static char **arguments;

static void child(void)
{
	work_for(CHILD_MS);
	exit(CHILD_STATUS);
}

static void check_status(int status)
{
	CHECK(WIFEXITED(status) && WEXITSTATUS(status) == CHILD_STATUS);
}

static void by_spawn(void)
{
	for (int i = 0; i < CHILDREN; i++) {
		char *command[] = { arguments[2], "child", NULL };
		pid_t pid;
		CHECK(posix_spawn(&pid, command[0], NULL, NULL, command, environ) == 0);
		check_status(status_of(pid));
	}
}

/* NOLINTBEGIN(bugprone-command-processor): these calls are what is tested */
static void by_system(void)
{
	for (int i = 0; i < CHILDREN; i++)
		check_status(system(arguments[2]));
}

static void by_popen(void)
{
	for (int i = 0; i < CHILDREN; i++) {
		FILE *output = popen(arguments[2], "r");
		CHECK(output && fgetc(output) == EOF);
		check_status(pclose(output));
	}
}

static void once(void)
{
	CHECK(system(arguments[2]) == 0);
}
/* NOLINTEND(bugprone-command-processor) */

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

int main(int count, char **words)
{
	static const struct scenario scenarios[] = {
		{ "child", child },    { "spawn", by_spawn }, { "system", by_system },
		{ "popen", by_popen }, { "once", once },
	};
	arguments = words;
	if (count > 2)
		start_thread(idle, NULL);
	run_scenario(scenarios, COUNT(scenarios), count > 1 ? words[1] : NULL);
	return EXIT_SUCCESS;
}
