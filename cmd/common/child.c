#include "common/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/host/clock.h"
#include "common/ending.h"

enum {
	GRACE_US = 600000,
	LAST_LINES = 15,
};

static _Atomic int cancelling_signal;
static _Atomic pid_t running;

static void on_cancelling(int signal_number)
{
	int earlier_errno = errno;
	cancelling_signal = signal_number;
	pid_t group = running;
	if (group > 0 && kill(-group, signal_number == SIGINT ? SIGINT : SIGTERM) == 0)
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = GRACE_US }, NULL);
	errno = earlier_errno;
}

static void on_end_of_grace(int signal_number)
{
	(void)signal_number;
	pid_t group = running;
	if (group > 0)
		kill(-group, SIGKILL);
}

void cancel_children_on_signals(void)
{
	static const int signal_numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	struct sigaction action = { .sa_handler = on_end_of_grace, .sa_flags = SA_RESTART };
	sigaction(SIGALRM, &action, NULL);
	action.sa_handler = on_cancelling;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(signal_numbers); i++) {
		struct sigaction earlier;
		if (sigaction(signal_numbers[i], NULL, &earlier) == 0 &&
		    earlier.sa_handler != SIG_IGN)
			sigaction(signal_numbers[i], &action, NULL);
	}
	/* If it were ignored, no status could be had. */
	signal(SIGCHLD, SIG_DFL);
}

bool is_cancelled(void)
{
	return cancelling_signal != 0;
}

enum exit_status finish_or_die(struct conv_error *error)
{
	int signal_number = cancelling_signal;
	if (signal_number == 0)
		return finish(error);
	conv_error_destroy(error);
	end_run(status_of_death(signal_number), signal_number);
	leave_status_line();
	die_by(signal_number);
}

/* Gives an errno value. */
static int spawn(const struct child *child, char *const *words, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	int failure = posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDWR, 0);
	if (!failure)
		failure = posix_spawn_file_actions_adddup2(&actions, child->output, STDOUT_FILENO);
	if (!failure)
		failure = posix_spawn_file_actions_adddup2(
			&actions, child->messages ? child->messages : child->output, STDERR_FILENO);
	if (!failure)
		failure = posix_spawnp(pid, words[0], &actions, &attributes, words,
				       child->environment ? child->environment : environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return failure;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

struct conv_error *run_child(struct child *child, const struct words *command)
{
	if (command->failed || !command->all.items)
		return conv_error_no_memory();
	if (is_cancelled())
		return conv_error_create(CONV_CANCELLED, "cancelled");
	uint64_t began_ns = conv_now_ns();
	pid_t pid = 0;
	int failure = spawn(child, command->all.items, &pid);
	if (failure)
		return conv_error_from_errno(failure, command->all.items[0], "run it");
	running = pid;
	if (is_cancelled())
		on_cancelling(cancelling_signal);
	struct rusage usage = { 0 };
	while (wait4(pid, &child->wait_status, 0, &usage) < 0 && errno == EINTR)
		continue;
	child->wall_seconds = (double)(conv_now_ns() - began_ns) / CONV_SECOND_NS;
	child->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
	/* A compiler that outlived its make would go on writing files. */
	if (is_cancelled())
		kill(-pid, SIGKILL);
	running = 0;
	return is_cancelled() ? conv_error_create(CONV_CANCELLED, "cancelled") : NULL;
}

struct conv_error *run_in_shell(struct child *child, const char *command)
{
	AUTO_WORDS struct words words = { 0 };
	words_add_each(&words, "/bin/sh", "-c", command);
	return run_child(child, &words);
}

struct conv_error *open_scratch(int *ret)
{
	*ret = memfd_create("output", MFD_CLOEXEC);
	return *ret < 0 ? conv_error_from_errno(errno, "a file in memory", "make it") : NULL;
}

void close_descriptor(const int *descriptor)
{
	if (*descriptor > 0)
		close(*descriptor);
}

struct conv_error *ask_child(const struct words *command, struct conv_buffer *answer)
{
	CONV_CLEANUP(close_descriptor) int output = 0;
	CONV_TRY(open_scratch(&output));
	CONV_TRY(run_child(&(struct child){ .output = output }, command));
	char bytes[4096];
	for (ssize_t size;
	     (size = pread(output, bytes, sizeof(bytes), (off_t)answer->bytes.count)) > 0 &&
	     !answer->failed;)
		conv_buffer_append(answer, bytes, (size_t)size);
	conv_buffer_text(answer);
	return conv_buffer_status(answer);
}

static void print_last_lines(int descriptor)
{
	char text[4096];
	off_t end = lseek(descriptor, 0, SEEK_END);
	ssize_t size = pread(descriptor, text, sizeof(text) - 1,
			     CONV_MAX(end - (off_t)sizeof(text) + 1, 0));
	if (size <= 0)
		return;
	text[size] = '\0';
	char *first = text + size - 1;
	for (int lines = 0; first > text && (first[-1] != '\n' || ++lines < LAST_LINES);)
		first--;
	for (char *line; (line = strsep(&first, "\n")) && (first || *line);)
		print_line(stderr, "  | %s", line);
}

struct conv_error *check_child(const struct child *child, const char *role, const char *command,
			       const char *remedy)
{
	int status = child->wait_status;
	if (status == 0)
		return NULL;
	if (child->messages || child->output)
		print_last_lines(child->messages ? child->messages : child->output);
	return conv_error_create(
		CONV_IO, "%s, `%s`, %s %d; %-s", role, command,
		WIFSIGNALED(status) ? "was killed by signal" : "failed with status",
		WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), remedy);
}
