#include "common/ending.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/events.h"
#include "common/messages.h"
#include "common/output.h"

/* Taken once and kept: whoever has it decides how the run ends. */
static pthread_mutex_t ending_lock = PTHREAD_MUTEX_INITIALIZER;
static sigset_t cancelling_signals;
static bool has_returned; /* the verb has, so that an exit is our own */
static struct sigaction earlier_actions[NSIG];

void end_run(int exit_code, int cancelling_signal)
{
	pthread_mutex_lock(&ending_lock);
	has_returned = true;
	events_send_result(exit_code, cancelling_signal);
}

static void discard_run(int exit_code, int cancelling_signal)
{
	pthread_mutex_lock(&ending_lock);
	output_discard_all();
	events_send_result(exit_code, cancelling_signal);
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

static void cancel_on_signals(void)
{
	static const int signal_numbers[] = { SIGINT, SIGTERM, SIGHUP };
	sigemptyset(&cancelling_signals);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(signal_numbers); i++) {
		/* nohup and a shell's background jobs ignore some on purpose. */
		struct sigaction action;
		sigaction(signal_numbers[i], NULL, &action);
		if (action.sa_handler != SIG_IGN)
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

/* The signal comes from within a write, where no lock of the outputs is held. */
static void on_closed_pipe(int signal_number)
{
	output_discard_all();
	die_by(signal_number);
}

/* libdw has no way to return from a lack of memory. It exits, or else it uses the null pointer. */
static void on_foreign_exit(void)
{
	if (!has_returned)
		abandon_run(finish(conv_error_no_memory()));
}

static void on_crash(int signal_number)
{
	if (errno == ENOMEM)
		on_foreign_exit();
	sigaction(signal_number, &earlier_actions[signal_number], NULL);
	if (earlier_actions[signal_number].sa_handler == SIG_DFL)
		(void)raise(signal_number);
}

static void handle(int signal_number, void (*handler)(int))
{
	sigaction(signal_number, NULL, &earlier_actions[signal_number]);
	if (earlier_actions[signal_number].sa_handler != SIG_IGN)
		sigaction(signal_number, &(struct sigaction){ .sa_handler = handler }, NULL);
}

void guard_run(void)
{
	handle(SIGPIPE, on_closed_pipe);
	handle(SIGSEGV, on_crash);
	handle(SIGABRT, on_crash);
	(void)atexit(on_foreign_exit);
	cancel_on_signals();
}
