/*
 * Finds the branches that a stopped x86-64 thread is about to take, by running its next
 * instructions on a private copy of its registers and memory. The thread itself is not changed:
 * no breakpoint, no trap and no write.
 *
 * It owns the process's handlers for SIGFPE, SIGILL, SIGSEGV and SIGBUS, so there can be only one
 * at a time, used by one thread.
 */
#ifndef CONV_LOOKAHEAD_LOOKAHEAD_H
#define CONV_LOOKAHEAD_LOOKAHEAD_H

#include <sys/types.h>
#include <sys/user.h>

#include "base/error.h"
#include "base/util.h"

struct conv_lookahead;

enum conv_step {
	CONV_STEP_PLAIN,
	CONV_STEP_BRANCHED,
	/* What follows cannot be known: a system call, a clock, a fault or a rare instruction. */
	CONV_STEP_BLOCKED,
};

/* All memory is taken here; no other call allocates. */
struct conv_error *conv_lookahead_create(struct conv_lookahead **ret);
void conv_lookahead_destroy(struct conv_lookahead *lookahead);

/* Starts afresh from a thread that the caller traces, and keeps stopped while stepping. */
void conv_lookahead_begin(struct conv_lookahead *lookahead, pid_t tid,
			  const struct user_regs_struct *registers);

enum conv_step conv_lookahead_step(struct conv_lookahead *lookahead);

/* The address of the next instruction. */
uint64_t conv_lookahead_position(const struct conv_lookahead *lookahead);

/* The position, then the return addresses found by frame pointers. Returns how many there are. */
size_t conv_lookahead_call_chain(struct conv_lookahead *lookahead, uint64_t *chain,
				 size_t capacity);

/* Whether it has met code since it began that it had not seen at that address before. */
bool conv_lookahead_saw_new_code(const struct conv_lookahead *lookahead);

#endif
