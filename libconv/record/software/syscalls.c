#include "record/software/syscalls.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "lookahead/shadow.h"
#include "record/proc.h"

/* Newer than some C libraries' headers. */
enum {
	CALL_IO_URING_ENTER = 426,
	CALL_EPOLL_PWAIT2 = 441
};
/* The kernel moves no more than this in one call. */
enum {
	TRANSFER_MAX = 0x7ffff000
};

/* Those on sockets are fragile only if the socket has a timeout. See signal(7). */
bool conv_call_is_fragile(const struct user_regs_struct *call)
{
	static const unsigned int calls[] = {
		SYS_epoll_wait, SYS_epoll_pwait, CALL_EPOLL_PWAIT2, SYS_rt_sigtimedwait,
		SYS_semop,	SYS_semtimedop,	 SYS_io_getevents,  CALL_IO_URING_ENTER,
		SYS_accept,	SYS_accept4,	 SYS_connect,	    SYS_read,
		SYS_readv,	SYS_recvfrom,	 SYS_recvmsg,	    SYS_recvmmsg,
		SYS_write,	SYS_writev,	 SYS_sendto,	    SYS_sendmsg,
		SYS_sendmmsg,
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(calls); i++) {
		if (calls[i] == call->orig_rax)
			return conv_is_64_bit(call);
	}
	return false;
}

static uint64_t nanoseconds_of(time_t seconds, long fraction_ns)
{
	return conv_saturating_add(conv_saturating_multiply((uint64_t)seconds, CONV_SECOND_NS),
				   (uint64_t)fraction_ns);
}

static bool read_timespec(pid_t tid, uint64_t runtime_addr, uint64_t *timeout_ns)
{
	struct timespec timeout;
	if (runtime_addr == 0 || !conv_read_process(tid, runtime_addr, &timeout, sizeof(timeout)))
		return false;
	*timeout_ns = nanoseconds_of(timeout.tv_sec, timeout.tv_nsec);
	return true;
}

/* A socket's protocol is an attribute of its file. */
static bool has_protocol(pid_t tid, int descriptor, const char *prefix)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, descriptor);
	char protocol[32] = { 0 };
	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	return conv_starts_with(protocol, prefix);
}

/* A socket's options can be read only through a descriptor of our own. Needs Linux 5.6. */
static bool read_socket_timeout(pid_t tid, int descriptor, int option, uint64_t *timeout_ns)
{
	struct conv_proc_status status;
	int process =
		conv_proc_status(tid, &status) ? (int)syscall(SYS_pidfd_open, status.pid, 0) : -1;
	if (process < 0)
		return false;
	int copy = (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
	close(process);
	if (copy < 0)
		return false;
	struct timeval timeout = { 0 };
	getsockopt(copy, SOL_SOCKET, option, &timeout, &(socklen_t){ sizeof(timeout) });
	close(copy);
	*timeout_ns = nanoseconds_of(timeout.tv_sec, timeout.tv_usec * 1000);
	return *timeout_ns != 0;
}

bool conv_call_timeout(pid_t tid, const struct user_regs_struct *call, uint64_t *timeout_ns,
		       int64_t *result_on_timeout)
{
	*result_on_timeout = 0;
	switch (call->orig_rax) {
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
		*timeout_ns = (uint32_t)call->r10 * CONV_MILLISECOND_NS;
		return (int32_t)call->r10 >= 0;
	case CALL_EPOLL_PWAIT2:
		return read_timespec(tid, call->r10, timeout_ns);
	case SYS_io_getevents:
		return read_timespec(tid, call->r8, timeout_ns);
	case SYS_rt_sigtimedwait:
		*result_on_timeout = -EAGAIN;
		return read_timespec(tid, call->rdx, timeout_ns);
	case SYS_semtimedop:
		*result_on_timeout = -EAGAIN;
		return read_timespec(tid, call->r10, timeout_ns);
	case SYS_accept:
	case SYS_accept4:
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
		*result_on_timeout = -EAGAIN;
		return read_socket_timeout(tid, (int)call->rdi, SO_RCVTIMEO, timeout_ns);
	case SYS_connect:
		*result_on_timeout =
			has_protocol(tid, (int)call->rdi, "UNIX") ? -EAGAIN : -EINPROGRESS;
		return read_socket_timeout(tid, (int)call->rdi, SO_SNDTIMEO, timeout_ns);
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
		*result_on_timeout = -EAGAIN;
		return read_socket_timeout(tid, (int)call->rdi, SO_SNDTIMEO, timeout_ns);
	default:
		return false;
	}
}

static bool skip_done(uint64_t done, unsigned long long *runtime_addr, unsigned long long *size)
{
	if (done >= *size)
		return false;
	*runtime_addr += done;
	*size -= done;
	return true;
}

/* Points the call's buffer at the rest of the piece where it stopped. */
static bool skip_done_pieces(pid_t tid, uint64_t pieces_addr, uint64_t count,
			     struct user_regs_struct *call)
{
	struct iovec pieces[UIO_MAXIOV];
	if (count > UIO_MAXIOV ||
	    !conv_read_process(tid, pieces_addr, pieces, count * sizeof(*pieces)))
		return false;
	uint64_t done = call->rax;
	for (size_t i = 0; i < count; i++) {
		call->rsi = (uintptr_t)pieces[i].iov_base;
		call->rdx = pieces[i].iov_len;
		if (skip_done(done, &call->rsi, &call->rdx))
			return true;
		done -= pieces[i].iov_len;
	}
	return false;
}

static bool continue_message(pid_t tid, struct user_regs_struct *call)
{
	struct msghdr message;
	if (!conv_read_process(tid, call->rsi, &message, sizeof(message)))
		return false;
	call->orig_rax = SYS_sendto;
	call->r10 = call->rdx;
	call->r8 = 0;
	call->r9 = 0;
	return skip_done_pieces(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, call);
}

/* /dev/zero, /dev/random and /dev/urandom fill any buffer, unless they are interrupted. */
static bool is_endless_device(pid_t tid, int descriptor)
{
	enum {
		MEMORY_DEVICES = 1,
		ZERO = 5,
		RANDOM = 8,
		URANDOM = 9
	};
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, descriptor);
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISCHR(status.st_mode) ||
	    major(status.st_rdev) != MEMORY_DEVICES)
		return false;
	unsigned int device = minor(status.st_rdev);
	return device == ZERO || device == RANDOM || device == URANDOM;
}

/* MSG_WAITALL means nothing for datagrams. */
static bool is_stream_socket(pid_t tid, int descriptor)
{
	return has_protocol(tid, descriptor, "TCP") || has_protocol(tid, descriptor, "UNIX-STREAM");
}

/* Going on with a write is right even where the descriptor does not block: it then gives EAGAIN. */
bool conv_call_continue(pid_t tid, struct user_regs_struct *call)
{
	uint64_t done = call->rax;
	if (done == 0 || done >= TRANSFER_MAX || !conv_is_64_bit(call))
		return false;
	switch (call->orig_rax) {
	case SYS_write:
	case SYS_sendto:
		return skip_done(done, &call->rsi, &call->rdx);
	case SYS_writev:
		call->orig_rax = SYS_write;
		return skip_done_pieces(tid, call->rsi, call->rdx, call);
	case SYS_sendmsg:
		return continue_message(tid, call);
	case SYS_recvfrom:
		return (call->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
		       is_stream_socket(tid, (int)call->rdi) &&
		       skip_done(done, &call->rsi, &call->rdx);
	case SYS_read:
		return skip_done(done, &call->rsi, &call->rdx) &&
		       is_endless_device(tid, (int)call->rdi);
	case SYS_getrandom:
		return skip_done(done, &call->rdi, &call->rsi);
	default:
		return false;
	}
}
