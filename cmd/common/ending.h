/* How a run ends before its verb returns: by a signal, or by a failure on another thread. */
#ifndef CMD_ENDING_H
#define CMD_ENDING_H

/*
 * Has SIGINT, SIGTERM, SIGHUP, a closed pipe and libdw's lack of memory end the run cleanly. Call
 * it before starting any other thread.
 */
void guard_run(void);

/* Sends the result. After it, neither a signal nor another thread can send a second one. */
void end_run(int exit_code, int cancelling_signal);

/* Removes unfinished outputs, sends the result and exits. */
_Noreturn void abandon_run(int exit_code);

/* The same with an error, for a signal handler. `message` is printable ASCII. */
_Noreturn void fail_in_handler(const char *code, const char *message);

/* A shell tells a death by a signal from an exit, and stops its loop for one by SIGINT. */
_Noreturn void die_by(int signal_number);

/* The status that a shell gives such a death. */
static inline int status_of_death(int signal_number)
{
	return 128 + signal_number;
}

#endif
