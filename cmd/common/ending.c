#include "common/ending.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/crashes.h"
#include "common/json_lines.h"
#include "common/messages.h"
#include "common/output.h"

static sigset_t cancelling_signals;

/* The first thread to get here decides how the run ends. The others wait for that. */
static void claim_ending(void)
{
	static _Atomic pid_t owner;
	pid_t earlier = 0;
	pid_t self = gettid();
	if (atomic_compare_exchange_strong(&owner, &earlier, self) || earlier == self)
		return;
	for (;;)
		pause();
}

void end_run(int exit_code, int cancelling_signal)
{
	claim_ending();
	events_send_result(exit_code, cancelling_signal);
}

static void discard_run(int exit_code, int cancelling_signal)
{
	claim_ending();
	output_discard_all();
	events_send_result(exit_code, cancelling_signal);
}

void fail_in_handler(const char *code, const char *message)
{
	claim_ending();
	output_remove_unfinished();
	if (events_are_on())
		events_fail_in_handler(code, message, STATUS_FAILURE);
	else
		print_error_in_handler(message);
	_exit(STATUS_FAILURE);
}

void abandon_run(int exit_code)
{
	discard_run(exit_code, 0);
	_exit(exit_code);
}

void die_by(int signal_number)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(signal_number, SIG_DFL);
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, signal_number);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	raise(signal_number);
	/* The first process of a container cannot die so. */
	_exit(status_of_death(signal_number));
}

static void *await_cancellation(void *unused)
{
	(void)unused;
	int signal_number;
	while (sigwait(&cancelling_signals, &signal_number) != 0)
		continue;
	discard_run(status_of_death(signal_number), signal_number);
	leave_status_line();
	die_by(signal_number);
}

/* nohup and a shell's background jobs ignore some on purpose. */
static bool is_ignored(int signal_number)
{
	struct sigaction action;
	sigaction(signal_number, NULL, &action);
	return action.sa_handler == SIG_IGN;
}

static void cancel_on_signals(void)
{
	static const int signal_numbers[] = { SIGINT, SIGTERM, SIGHUP };
	sigemptyset(&cancelling_signals);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(signal_numbers); i++) {
		if (!is_ignored(signal_numbers[i]))
			sigaddset(&cancelling_signals, signal_numbers[i]);
	}
	sigset_t before;
	pthread_sigmask(SIG_BLOCK, &cancelling_signals, &before);
	pthread_t thread;
	if (pthread_create(&thread, NULL, await_cancellation, NULL) == 0)
		pthread_detach(thread);
	else
		pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void on_closed_pipe(int signal_number)
{
	output_remove_unfinished();
	die_by(signal_number);
}

void guard_run(void)
{
	if (!is_ignored(SIGPIPE))
		sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = on_closed_pipe }, NULL);
	watch_for_crashes();
	cancel_on_signals();
}
