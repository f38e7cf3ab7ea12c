/*
 * Makes each kind of system call that can wait, between spells of work, and fails if one ends
 * otherwise than it does alone. Usage: blocking ROUNDS
 */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "common.h"

enum {
	SIZE = 256 << 10,
	BRIEFLY_NS = 100000
};

/* Works a little before it, so that timers also run out on the way in. */
#define CALL(call) (churn(1, 5000), (long)(call))
#define GIVES(call, result) CHECK(CALL(call) == (result))
#define FAILS(call, number) CHECK(CALL(call) == -1 && errno == (number))

static const struct timespec briefly = { 0, BRIEFLY_NS };
static char bytes[SIZE];
static struct iovec piece = { bytes, SIZE };
static struct mmsghdr message = { .msg_hdr = { .msg_iov = &piece, .msg_iovlen = 1 } };
static int sockets[2];
static int pipe_ends[2];
static int file;

static struct timespec soon(void)
{
	struct timespec moment;
	CHECK(clock_gettime(CLOCK_REALTIME, &moment) == 0);
	moment.tv_nsec += BRIEFLY_NS;
	moment.tv_sec += moment.tv_nsec / (1000 * MILLISECOND_NS);
	moment.tv_nsec %= 1000 * MILLISECOND_NS;
	return moment;
}

static void sleep_and_poll(void)
{
	int poller = epoll_create1(0);
	struct epoll_event event;
	sigset_t never = block(SIGUSR2);
	GIVES(syscall(SYS_nanosleep, &briefly, NULL), 0);
	GIVES(clock_nanosleep(CLOCK_MONOTONIC, 0, &briefly, NULL), 0);
	GIVES(poll(NULL, 0, 1), 0);
	GIVES(ppoll(NULL, 0, &briefly, &never), 0);
	struct timeval moment = { 0, BRIEFLY_NS / 1000 };
	GIVES(syscall(SYS_select, 0, NULL, NULL, NULL, &moment), 0);
	GIVES(pselect(0, NULL, NULL, NULL, &briefly, &never), 0);
	GIVES(epoll_wait(poller, &event, 1, 1), 0);
	GIVES(epoll_pwait(poller, &event, 1, 1, &never), 0);
	GIVES(epoll_pwait2(poller, &event, 1, &briefly, &never), 0);
	FAILS(sigtimedwait(&never, NULL, &briefly), EAGAIN);
	FAILS(syscall(SYS_futex, bytes, FUTEX_WAIT, *(int *)bytes, &briefly), ETIMEDOUT);
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	CHECK(timerfd_settime(timer, 0, &(struct itimerspec){ .it_value = briefly }, NULL) == 0);
	GIVES(read(timer, bytes, sizeof(uint64_t)), sizeof(uint64_t));
	close(timer);
	close(poller);
}

static void wait_for_queues(void)
{
	int semaphores = semget(IPC_PRIVATE, 1, 0600);
	struct sembuf down = { .sem_op = -1 };
	FAILS(semtimedop(semaphores, &down, 1, &briefly), EAGAIN);
	semctl(semaphores, 0, IPC_RMID);

	char name[32];
	CHECK(snprintf(name, sizeof(name), "/blocking-%d", getpid()) > 0);
	mqd_t queue = mq_open(name, O_CREAT | O_RDWR, 0600,
			      &(struct mq_attr){ .mq_maxmsg = 1, .mq_msgsize = 8 });
	mq_unlink(name);
	struct timespec deadline = soon();
	FAILS(mq_timedreceive(queue, bytes, 8, NULL, &deadline), ETIMEDOUT);
	GIVES(mq_send(queue, bytes, 8, 0), 0);
	deadline = soon();
	FAILS(mq_timedsend(queue, bytes, 8, 0, &deadline), ETIMEDOUT);
	mq_close(queue);
}

/* A machine may forbid this, which leaves nothing to disturb. io_uring has a program of its own. */
static void wait_for_completions(void)
{
	static aio_context_t context;
	struct io_event event;
	if (context || syscall(SYS_io_setup, 1, &context) == 0)
		GIVES(syscall(SYS_io_getevents, context, 1, 1, &event, &briefly), 0);
}

/* Only once bursts reach system calls is the timer armed that runs out inside them. */
static void invite_segments(void)
{
	long end_ms = milliseconds(CLOCK_THREAD_CPUTIME_ID) + 6;
	while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end_ms)
		churn(1, 500);
}

static void time_out_on_sockets(void)
{
	struct timeval timeout = { 0, BRIEFLY_NS / 1000 };
	int ends[3];
	for (size_t i = 0; i < COUNT(ends); i++) {
		if ((ends[i] = socket(AF_UNIX, SOCK_STREAM, 0)) < 0)
			abort();
	}
	int listener = ends[0];
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = sizeof(address);
	CHECK(bind(listener, (void *)&address, sizeof(sa_family_t)) == 0 &&
	      listen(listener, 0) == 0 && getsockname(listener, (void *)&address, &size) == 0);
	for (size_t i = 0; i < COUNT(ends); i++)
		CHECK(setsockopt(ends[i], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) ==
			      0 &&
		      setsockopt(ends[i], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0);
	FAILS(accept4(listener, NULL, NULL, 0), EAGAIN);
	GIVES(connect(ends[1], (void *)&address, size), 0);
	FAILS(connect(ends[2], (void *)&address, size), EAGAIN);
	FAILS(recv(ends[1], bytes, 1, 0), EAGAIN);
	FAILS(recvmmsg(ends[1], &message, 1, 0, NULL), EAGAIN);
	while (send(ends[1], bytes, SIZE, MSG_DONTWAIT) > 0)
		continue;
	FAILS(sendfile(ends[1], file, &(off_t){ 0 }, SIZE), EAGAIN);
	for (size_t i = 0; i < COUNT(ends); i++)
		close(ends[i]);
}

static void transfer(void)
{
	GIVES(write(sockets[0], bytes, SIZE), SIZE);
	GIVES(writev(sockets[0], &piece, 1), SIZE);
	GIVES(pwritev2(sockets[0], &piece, 1, -1, 0), SIZE);
	GIVES(send(sockets[0], bytes, SIZE, 0), SIZE);
	GIVES(sendmsg(sockets[0], &message.msg_hdr, 0), SIZE);
	CHECK(CALL(sendmmsg(sockets[0], &message, 1, 0)) == 1 && message.msg_len == SIZE);
	GIVES(sendfile(sockets[0], file, &(off_t){ 0 }, SIZE), SIZE);
	GIVES(recv(sockets[0], bytes, SIZE, MSG_WAITALL), SIZE);
	GIVES(recvmsg(sockets[0], &message.msg_hdr, MSG_WAITALL), SIZE);
	GIVES(write(pipe_ends[1], bytes, SIZE), SIZE);
	CHECK(CALL(vmsplice(pipe_ends[1], &piece, 1, 0)) > 0);
	CHECK(CALL(splice(file, &(off_t){ 0 }, pipe_ends[1], NULL, SIZE, 0)) > 0);
	GIVES(copy_file_range(file, &(off_t){ 0 }, file, &(off_t){ SIZE }, SIZE, 0), SIZE);
	GIVES(getrandom(bytes, SIZE, 0), SIZE);
	int random = open("/dev/urandom", O_RDONLY);
	GIVES(readv(random, &piece, 1), SIZE);
	close(random);
}

static int queue;
static int locked;

static void answer_late(void)
{
	struct {
		long type;
		char text;
	} note = { 1, 0 };
	nanosleep(&briefly, NULL);
	CHECK(msgsnd(queue, &note, 1, 0) == 0);
	nanosleep(&briefly, NULL);
	CHECK(flock(locked, LOCK_UN) == 0);
	nanosleep(&briefly, NULL);
}

static void wait_for_child(void)
{
	char path[32];
	CHECK(snprintf(path, sizeof(path), "/proc/self/fd/%d", file) > 0);
	int other = open(path, O_RDWR);
	locked = file;
	queue = msgget(IPC_PRIVATE, 0600);
	CHECK(flock(locked, LOCK_EX) == 0);
	pid_t child = start_child(answer_late);
	GIVES(msgrcv(queue, bytes, 1, 0, 0), 1);
	GIVES(flock(other, LOCK_EX), 0);
	GIVES(waitid(P_PID, (id_t)child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT), 0);
	GIVES(status_of(child), 0);
	msgctl(queue, IPC_RMID, NULL);
	close(other);
}

static void *drain(void *end)
{
	static _Thread_local char taken[4096];
	while (read(*(int *)end, taken, sizeof(taken)) > 0)
		continue;
	return NULL;
}

static void *feed(void *end)
{
	static const char given[4096];
	while (write(*(int *)end, given, sizeof(given)) > 0)
		continue;
	return NULL;
}

int main(int count, char **words)
{
	CHECK(count == 2 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 &&
	      pipe(pipe_ends) == 0);
	file = memfd_create("source", 0);
	CHECK(write(file, bytes, SIZE) == SIZE);
	start_thread(drain, &sockets[1]);
	start_thread(drain, &pipe_ends[0]);
	start_thread(feed, &sockets[1]);
	for (long rounds = strtol(words[1], NULL, 10); rounds > 0; rounds--) {
		invite_segments();
		sleep_and_poll();
		wait_for_queues();
		wait_for_completions();
		time_out_on_sockets();
		transfer();
		wait_for_child();
	}
	return EXIT_SUCCESS;
}
