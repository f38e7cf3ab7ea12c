#include "common/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host/clock.h"
#include "base/host/output.h"

enum {
	WAITING_MAX = 1 << 20,
	/* A quarter of a pipe, so that a caller who reads only at the end still gets the result. */
	UNREAD_MAX = 1 << 14
};

/*
 * O_NONBLOCK on the descriptor itself would reach everyone who shares it, a recorded command among
 * them, so a pipe or terminal is opened anew.
 */
void channel_open(struct channel *channel, int descriptor)
{
	*channel = (struct channel){ .descriptor = descriptor };
	struct stat status;
	if (fstat(descriptor, &status) != 0 || S_ISREG(status.st_mode))
		return;
	channel->is_socket = S_ISSOCK(status.st_mode);
	char own_path[64];
	snprintf(own_path, sizeof(own_path), "/proc/self/fd/%d", descriptor);
	int own = open(own_path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (own >= 0)
		channel->descriptor = own;
}

static ssize_t write_some(const struct channel *channel, const char *bytes, size_t size)
{
	return channel->is_socket
		       ? send(channel->descriptor, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)
		       : conv_write_without_sigpipe(channel->descriptor, bytes, size);
}

static bool has_room(const struct channel *channel, uint64_t deadline_ns)
{
	struct pollfd request = { channel->descriptor, POLLOUT, 0 };
	struct timespec timeout = conv_time_until(deadline_ns);
	return ppoll(&request, 1, &timeout, NULL) > 0;
}

/* A line at a time, since a pipe keeps a short write apart from those of other writers. */
static void flush(struct channel *channel, uint64_t deadline_ns)
{
	char *bytes = channel->waiting.bytes.items;
	size_t count = channel->waiting.bytes.count;
	size_t done = 0;
	while (done < count && !channel->is_broken && has_room(channel, deadline_ns)) {
		const char *line = bytes + done;
		size_t size = CONV_MIN(count - done, (size_t)PIPE_BUF);
		const char *end = memchr(line, '\n', size);
		if (end)
			size = (size_t)(end - line) + 1;
		ssize_t written = write_some(channel, line, size);
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN && errno != EINTR)
			channel->is_broken = true;
		else if (conv_now_ns() >= deadline_ns)
			break;
	}
	if (done > 0)
		memmove(bytes, bytes + done, count - done);
	channel->waiting.bytes.count = count - done;
}

bool channel_is_behind(struct channel *channel)
{
	flush(channel, 0);
	int unread = 0;
	ioctl(channel->descriptor, channel->is_socket ? TIOCOUTQ : FIONREAD, &unread);
	return channel->waiting.bytes.count > 0 || unread > UNREAD_MAX;
}

bool channel_send(struct channel *channel, const char *line, bool is_last)
{
	flush(channel, 0);
	size_t size = strlen(line);
	if (channel->is_broken || (channel->waiting.bytes.count > WAITING_MAX && !is_last))
		return false;
	/* Without memory to queue it, a last line still goes out if the way is clear. */
	if (!conv_vector_reserve(&channel->waiting.bytes, size + 1))
		return is_last && channel->waiting.bytes.count == 0 && size < PIPE_BUF &&
		       has_room(channel, 0) && write_some(channel, line, size) == (ssize_t)size &&
		       write_some(channel, "\n", 1) == 1;
	conv_buffer_append_text(&channel->waiting, line);
	conv_buffer_append_text(&channel->waiting, "\n");
	flush(channel, 0);
	return true;
}

void channel_send_last(struct channel *channel, const char *lines, uint64_t patience_ns)
{
	if (!atomic_exchange(&channel->is_broken, true) &&
	    has_room(channel, conv_now_ns() + patience_ns))
		write_some(channel, lines, strlen(lines));
}

void channel_close(struct channel *channel, uint64_t patience_ns)
{
	flush(channel, conv_now_ns() + patience_ns);
	channel->is_broken = true;
	conv_buffer_deinit(&channel->waiting);
}
