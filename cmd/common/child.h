/*
 * Runs other programs, one at a time. Each gets a session of its own and no input, so that it
 * cannot wait for the terminal, and so that all of it can be ended.
 */
#ifndef CMD_CHILD_H
#define CMD_CHILD_H

#include "common/messages.h"
#include "common/words.h"

struct child {
	/* Where its two streams go. 0 discards them, and `messages` then follows `output`. */
	int output;
	int messages;
	char *const *environment; /* NULL for ours */

	/* Once it has ended. The CPU time covers the descendants that were waited for. */
	int wait_status;
	double wall_seconds;
	double cpu_seconds;
};

/* Has SIGINT, SIGTERM, SIGHUP and SIGPIPE end the running child and fail all later runs. */
void cancel_children_on_signals(void);

bool is_cancelled(void);

/* Like `finish`, but dies by the signal if one has come. */
enum exit_status finish_or_die(struct conv_error *error);

/* Fails if it cannot be started, or is cancelled, but not for its status. */
struct conv_error *run_child(struct child *child, const struct words *command);
struct conv_error *run_in_shell(struct child *child, const char *command);

/* Gives what it writes to both streams. */
struct conv_error *ask_child(const struct words *command, struct conv_buffer *answer);

/*
 * NULL if it has succeeded. Otherwise this prints its last messages, if they went to a file, and
 * gives an error. `role` is such as "the build".
 */
struct conv_error *check_child(const struct child *child, const char *role, const char *command,
			       const char *remedy);

/* A file in memory, for a child's output. */
struct conv_error *open_scratch(int *ret);
void close_descriptor(const int *descriptor);

#endif
