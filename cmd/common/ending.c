#include "common/ending.h"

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

void end_run(int exit_code, int cancelling_signal)
{
	pthread_mutex_lock(&ending_lock);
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

void cancel_on_signals(void)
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
