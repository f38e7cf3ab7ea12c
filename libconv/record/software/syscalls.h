/* The x86-64 system calls that a ptrace stop can disturb, and that the kernel does not restart. */
#ifndef CONV_RECORD_SOFTWARE_SYSCALLS_H
#define CONV_RECORD_SOFTWARE_SYSCALLS_H

#include <sys/types.h>
#include <sys/user.h>

#include "base/util.h"

static inline bool conv_is_64_bit(const struct user_regs_struct *registers)
{
	enum {
		USER_CODE_SEGMENT = 0x33
	};
	return registers->cs == USER_CODE_SEGMENT;
}

/* Each takes the registers of a thread that is in a system call, or just past one. */

/* Whether it fails with EINTR at any stop, and may then be made again. */
bool conv_call_is_fragile(const struct user_regs_struct *call);

/* False if a fragile call has no time limit that we can know. */
bool conv_call_timeout(pid_t tid, const struct user_regs_struct *call, uint64_t *timeout_ns,
		       int64_t *result_on_timeout);

/*
 * Whether it moved only part of its data, where alone it would have gone on. If so, changes `call`
 * to one that moves the next piece.
 */
bool conv_call_continue(pid_t tid, struct user_regs_struct *call);

#endif
