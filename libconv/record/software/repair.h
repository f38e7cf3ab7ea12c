/*
 * Hides from a thread that tracing has disturbed its system call. A sample's stop may catch it in
 * the kernel, and a traced thread is woken even by signals that it ignores. Either can make a call
 * fail with EINTR or move only part of its data, so the call is restarted or continued.
 */
#ifndef CONV_RECORD_SOFTWARE_REPAIR_H
#define CONV_RECORD_SOFTWARE_REPAIR_H

#include "record/software/activity.h"
#include "record/software/syscalls.h"

/* One per thread. A zeroed one has nothing to do. */
struct conv_repair {
	enum {
		CONV_REPAIR_NONE,
		CONV_REPAIR_RESTARTING,
		CONV_REPAIR_CONTINUING,
	} state;
	struct user_regs_struct original; /* of a call that is being continued */
	uint64_t entered_ns;		  /* of the present call, if it is watched; else 0 */
	uint64_t deadline_ns;		  /* when a restarted call has to time out; or 0 */
	unsigned int calls_to_watch;
	bool is_at_entry; /* at its latest stop */
	bool is_ending;	  /* the tracer is about to leave, so nothing more may be begun */
};

/* Whether the thread is to be resumed with PTRACE_SYSCALL. */
static inline bool conv_repair_watches(const struct conv_repair *repair)
{
	if (repair->is_ending)
		return repair->state == CONV_REPAIR_CONTINUING;
	return repair->state != CONV_REPAIR_NONE || repair->calls_to_watch > 0;
}

/*
 * An ignored signal can wake one thread and be taken by another, so that the first never stops.
 * Threads of one process are therefore watched for a while, and for as long as they mostly wait in
 * calls that this would disturb.
 */
void conv_repair_watch(struct conv_repair *repair);

/*
 * At a stop for a signal, or with `signal_number` 0 for an interruption. Returns false if the
 * thread will not go on from `registers`, since it makes a system call again.
 */
bool conv_repair_at_signal(struct conv_repair *repair, pid_t tid,
			   const struct conv_activity *activity, int signal_number,
			   const struct user_regs_struct *registers);

/*
 * At the entry to or exit from a call. Returns whether the thread has to be interrupted. One that
 * `is_exposed`, having siblings and a source of ignored signals, is watched at a greater cost.
 * `follows_entry` if its previous stop was at an entry.
 */
bool conv_repair_at_call(struct conv_repair *repair, pid_t tid, bool follows_entry,
			 bool is_exposed);

#endif
