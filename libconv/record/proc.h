/* What /proc says of a thread. */
#ifndef CONV_RECORD_PROC_H
#define CONV_RECORD_PROC_H

#include "base/vector.h"
#include "record/record.h"

struct conv_pids CONV_VECTOR_OF(pid_t);

struct conv_proc_status {
	char name[CONV_PROCESS_NAME_SIZE];
	char state; /* 'R' if running, 'Z' if ended, and so on */
	pid_t pid;
	pid_t parent_pid;
	pid_t tracer_pid;
	uint64_t caught_signals; /* bit 0 is signal 1 */
	uint64_t ignored_signals;
};

/* Whether /proc is there, and numbers processes as we do. */
bool conv_proc_is_ours(void);

/*
 * Otherwise mounts one that does, which only the calling process and its future children see. That
 * takes the right to mount, and a process with one thread.
 */
struct conv_error *conv_proc_make_ours(void);

/* Fails if our children would be in another pid namespace, and so know other pids than we do. */
struct conv_error *conv_proc_check_children(void);

/* The error for a process that has ended, or that /proc does not show. */
CONV_MAKES_ERROR struct conv_error *conv_proc_error_not_found(pid_t pid);

/* -1 on failure, with errno set. */
int conv_proc_open(pid_t tid, const char *file);

/* Reads from the start, and terminates the text. False if the thread is gone. */
bool conv_proc_read(int descriptor, char *text, size_t capacity);

/* Reads as much of the start of a file in /proc or /sys as fits; "" if there is none. */
void conv_proc_read_file(const char *path, char *text, size_t capacity);

/* False if the thread is gone. Allocates nothing. */
bool conv_proc_status(pid_t tid, struct conv_proc_status *status);

/* Replaces `numbers` by those that name the entries of a folder. */
struct conv_error *conv_proc_list(const char *path, struct conv_pids *numbers);

/* Names a process in the report as let go, unless it has ended. */
void conv_report_survivor(struct conv_record_report *report, pid_t pid);

#endif
