#include "common/mapped_files.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"
#include "common/ending.h"
#include "common/messages.h"

/* Each line opens with "START-END", and only a path holds a slash. Gives a part of `*line`. */
static const char *find_mapped_file(uintptr_t place, char **line)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps)
		return NULL;
	const char *path = NULL;
	for (size_t capacity = 0; !path && getline(line, &capacity, maps) > 0;) {
		char *rest;
		*strchrnul(*line, '\n') = '\0';
		if (strtoul(*line, &rest, 16) <= place && place < strtoul(rest + 1, NULL, 16))
			path = strchr(*line, '/');
	}
	(void)fclose(maps);
	return path;
}

/* The thread was reading the file, and so is not inside malloc. The lock of stderr is recursive. */
static void report_fault(int signal_number, siginfo_t *fault, void *context)
{
	(void)context;
	static atomic_flag is_reported = ATOMIC_FLAG_INIT;
	if (fault->si_code != BUS_ADRERR)
		die_by(signal_number);
	while (atomic_flag_test_and_set(&is_reported))
		pause();
	char *line = NULL;
	const char *path = find_mapped_file((uintptr_t)fault->si_addr, &line);
	abandon_run(finish(conv_error_create(
		CONV_TRUNCATED,
		"%s: was cut short or became unreadable while it was being read; run again once it is complete",
		path ? path : "a binary or debug file")));
}

void report_faults_in_mapped_files(void)
{
	struct sigaction action = { .sa_sigaction = report_fault, .sa_flags = SA_SIGINFO };
	sigaction(SIGBUS, &action, NULL);
}
