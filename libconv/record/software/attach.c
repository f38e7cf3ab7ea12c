#include "record/software/attach.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "record/proc.h"

/* Not PTRACE_O_EXITKILL: the program is to outlive us. */
enum {
	OPTIONS = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
		  PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD
};

enum {
	YAMA_FORBIDS_ALL = 3
};

static int yama_scope(void)
{
	char text[16];
	conv_proc_read_file("/proc/sys/kernel/yama/ptrace_scope", text, sizeof(text));
	return (int)strtol(text, NULL, 10);
}

static struct conv_error *refusal(pid_t pid, int failure)
{
	struct conv_proc_status status;
	if (!conv_proc_status(pid, &status) || status.state == 'Z')
		return conv_proc_error_not_found(pid);
	if (status.tracer_pid != 0)
		return conv_error_create(
			CONV_IO,
			"process %d: is already traced by thread %d; run it without that "
			"debugger or recorder",
			pid, status.tracer_pid);
	if (yama_scope() >= YAMA_FORBIDS_ALL)
		return conv_error_create(
			CONV_IO,
			"process %d: cannot be traced, even by root, while kernel.yama.ptrace_scope "
			"is %d, and only a reboot lowers that; boot with a lower value, or record "
			"on a machine with branch-record hardware",
			pid, yama_scope());
	/* At level 1, a command that we start has allowed us to trace it. */
	if (yama_scope() > (status.parent_pid == getppid() ? 1 : 0))
		return conv_error_create(
			CONV_IO,
			"process %d: cannot be traced while kernel.yama.ptrace_scope is %d; "
			"run `sysctl kernel.yama.ptrace_scope=0`, or record as root",
			pid, yama_scope());
	char buffer[128];
	return conv_error_create(
		CONV_IO,
		"process %d: cannot be traced: %s; record as the user who runs it, and in a "
		"container allow ptrace (docker run --cap-add=SYS_PTRACE)",
		pid, strerror_r(failure, buffer, sizeof(buffer)));
}

/* Sets `found_more` if it took any. One that is traced already was born to a thread of ours. */
static struct conv_error *seize_threads(struct conv_tasks *tasks, pid_t pid, bool *found_more)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	CONV_AUTO_VECTOR struct conv_pids threads = { 0 };
	CONV_TRY(conv_proc_list(path, &threads));
	conv_vector_for_each(tid, &threads) {
		if (conv_tasks_find(tasks, *tid) ||
		    ptrace(PTRACE_SEIZE, *tid, NULL, (long)OPTIONS) != 0)
			continue;
		*found_more = true;
		CONV_TRY(conv_tasks_add(tasks, *tid, false));
	}
	return NULL;
}

/* We may be among the descendants ourselves, if the target is the shell that started us. */
static struct conv_error *seize_family(struct conv_tasks *tasks, bool *found_more)
{
	CONV_AUTO_VECTOR struct conv_pids processes = { 0 };
	CONV_TRY(conv_proc_list("/proc", &processes));
	conv_vector_for_each(pid, &processes) {
		struct conv_proc_status status;
		if (*pid == getppid() || !conv_proc_status(*pid, &status))
			continue;
		if (conv_tasks_find(tasks, *pid) || conv_tasks_find(tasks, status.parent_pid))
			CONV_TRY(seize_threads(tasks, *pid, found_more));
	}
	return NULL;
}

struct conv_error *conv_attach(struct conv_tasks *tasks, pid_t pid, bool has_family)
{
	if (ptrace(PTRACE_SEIZE, pid, NULL, (long)OPTIONS) != 0)
		return refusal(pid, errno);
	CONV_TRY(conv_tasks_add(tasks, pid, false));
	if (!conv_tasks_find(tasks, pid))
		return refusal(pid, ESRCH);
	/* Threads that are not ours yet may create others meanwhile. */
	for (bool found_more = has_family; found_more;) {
		found_more = false;
		CONV_TRY(seize_family(tasks, &found_more));
	}
	return NULL;
}
