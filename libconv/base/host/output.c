#include "base/host/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host/clock.h"
#include "base/host/magic.h"

enum {
	LINKS_MAX = 40,
	NAME_ATTEMPTS = 100
};

void conv_output_deinit(struct conv_output *output)
{
	if (output->is_open)
		close(output->descriptor);
	if (output->aside)
		unlink(output->aside);
	free(output->aside);
	free(output->destination);
	*output = (struct conv_output){ 0 };
}

static struct conv_error *cannot_write(const struct conv_output *output, int failure)
{
	return conv_error_from_errno(failure, output->name, "write");
}

/* The path of `name` in the folder that holds `path`. NULL if out of memory. */
static char *path_beside(const char *path, const char *name)
{
	int folder_length = *name == '/' ? 0 : (int)(conv_file_name(path) - path);
	char *result;
	return asprintf(&result, "%.*s%s", folder_length, path, name) < 0 ? NULL : result;
}

/* The N of /dev/fd/N, or -1. Its file may have no name, and its owner reads it by descriptor. */
static int descriptor_named(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(folders); i++) {
		if (!conv_starts_with(path, folders[i]))
			continue;
		const char *digits = path + strlen(folders[i]);
		char *end;
		unsigned long number = strtoul(digits, &end, 10);
		if (end > digits && !*end && number <= INT_MAX)
			return (int)number;
	}
	return -1;
}

/* Renaming onto a link would replace the link. Unlike realpath, this allows a missing target. */
static char *follow_links(const char *path)
{
	char *current = strdup(path);
	for (int links = 0; current && links < LINKS_MAX; links++) {
		char target[PATH_MAX];
		ssize_t length = readlink(current, target, sizeof(target) - 1);
		if (length < 0 || descriptor_named(current) >= 0)
			break;
		target[length] = '\0';
		char *next = path_beside(current, target);
		free(current);
		current = next;
	}
	return current;
}

/* In the place of a standard stream that is closed, the output would get that stream's text. */
static int copy_descriptor(int descriptor)
{
	return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

struct conv_error *conv_output_share(struct conv_output *output, int descriptor, const char *name)
{
	output->name = name;
	output->descriptor = copy_descriptor(descriptor);
	output->is_open = output->descriptor >= 0;
	return output->is_open ? NULL : cannot_write(output, errno);
}

static bool open_file(struct conv_output *output, const char *path, int flags)
{
	int descriptor = open(path, flags | O_WRONLY | O_CLOEXEC | O_NOCTTY, 0666);
	output->descriptor = descriptor;
	if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
		output->descriptor = copy_descriptor(descriptor);
		close(descriptor);
	}
	output->is_open = output->descriptor >= 0;
	/* Best effort: some file systems have no modes. */
	if (output->is_open && output->replaces_file)
		(void)fchmod(output->descriptor, output->earlier_mode);
	return output->is_open;
}

struct conv_error *conv_output_prepare(struct conv_output *output, const char *path)
{
	output->name = path;
	struct stat earlier = { 0 };
	bool exists = stat(path, &earlier) == 0;
	if (!exists && errno != ENOENT)
		return cannot_write(output, errno);
	if (conv_file_is_binary(path))
		return conv_error_create(
			CONV_IO,
			"%s: is a binary or debug file, and would be overwritten; choose another output",
			path);

	CONV_AUTO_FREE char *destination = follow_links(path);
	if (!destination)
		return conv_error_no_memory();
	int descriptor = descriptor_named(destination);
	if (descriptor >= 0)
		return conv_output_share(output, descriptor, path);
	if (exists && !S_ISREG(earlier.st_mode))
		return open_file(output, path, 0) ? NULL : cannot_write(output, errno);

	output->replaces_file = exists;
	output->earlier_mode = earlier.st_mode & 0777;
	output->destination = destination;
	destination = NULL;
	CONV_AUTO_FREE char *folder = path_beside(output->destination, ".");
	if (!folder)
		return conv_error_no_memory();
	/* A nameless file leaves nothing behind if we are killed. Not every file system has them.
	 */
	if (access("/proc/self/fd", X_OK) == 0)
		open_file(output, folder, O_TMPFILE);
	return NULL;
}

/* Creates the temporary name: as a new file, or as a link to the nameless one that is open. */
static bool take_name(struct conv_output *output, const char *name)
{
	if (!output->is_open)
		return open_file(output, name, O_CREAT | O_EXCL);
	char own_path[64];
	(void)snprintf(own_path, sizeof(own_path), "/proc/self/fd/%d", output->descriptor);
	return linkat(AT_FDCWD, own_path, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

struct conv_error *conv_output_name_aside(struct conv_output *output)
{
	if (!output->destination || output->aside)
		return NULL;
	int failure = EEXIST;
	for (int attempt = 0; attempt < NAME_ATTEMPTS && failure == EEXIST; attempt++) {
		char name[64];
		(void)snprintf(name, sizeof(name), ".hwpgo-%d-%llx.tmp", (int)getpid(),
			       (unsigned long long)conv_now_ns() + attempt);
		char *path = path_beside(output->destination, name);
		if (!path)
			return conv_error_no_memory();
		if (take_name(output, path)) {
			output->aside = path;
			return NULL;
		}
		failure = errno;
		free(path);
	}
	return cannot_write(output, failure);
}

ssize_t conv_write_without_sigpipe(int descriptor, const void *bytes, size_t size)
{
	sigset_t pipe_only;
	sigset_t before;
	sigemptyset(&pipe_only);
	sigaddset(&pipe_only, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
	ssize_t written = write(descriptor, bytes, size);
	int failure = errno;
	/* If the reader leaves in the middle, the signal comes with a short count. */
	if (written < 0 ? failure == EPIPE : (size_t)written < size)
		sigtimedwait(&pipe_only, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = failure;
	return written;
}

struct conv_error *conv_output_write(struct conv_output *output, struct conv_buffer *buffer)
{
	CONV_TRY(conv_buffer_status(buffer));
	for (size_t done = 0; done < buffer->bytes.count;) {
		const void *rest = buffer->bytes.items + done;
		size_t size = buffer->bytes.count - done;
		ssize_t written =
			output->avoids_sigpipe
				? conv_write_without_sigpipe(output->descriptor, rest, size)
				: write(output->descriptor, rest, size);
		if (written < 0 && errno != EINTR)
			return cannot_write(output, errno);
		done += (size_t)CONV_MAX(written, 0);
	}
	buffer->bytes.count = 0;
	return NULL;
}

struct conv_error *conv_output_close(struct conv_output *output)
{
	if (!output->is_open)
		return NULL;
	CONV_TRY(conv_output_name_aside(output));
	output->is_open = false;
	return close(output->descriptor) == 0 ? NULL : cannot_write(output, errno);
}

struct conv_error *conv_output_commit(struct conv_output *output)
{
	CONV_TRY(conv_output_close(output));
	if (output->aside && rename(output->aside, output->destination) != 0)
		return cannot_write(output, errno);
	free(output->aside);
	output->aside = NULL;
	return NULL;
}

struct conv_error *conv_output_open(struct conv_output *output, const char *path)
{
	output->avoids_sigpipe = true;
	CONV_TRY(conv_output_prepare(output, path));
	return output->is_open ? NULL : conv_output_name_aside(output);
}
