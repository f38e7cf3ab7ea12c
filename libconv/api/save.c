#include "api/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	NAME_ATTEMPTS = 1000
};

/* Returns an errno value, or 0. */
static int write_and_close(int descriptor, const struct conv_buffer *contents)
{
	int failure = 0;
	for (size_t done = 0; done < contents->bytes.count && failure == 0;) {
		ssize_t written = write(descriptor, contents->bytes.items + done,
					contents->bytes.count - done);
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			failure = errno;
	}
	return close(descriptor) != 0 && failure == 0 ? errno : failure;
}

/* Unlike mkstemp, this lets the umask decide the mode. Returns -1 with errno set if it fails. */
static int create_beside(const char *path, struct conv_buffer *name)
{
	int folder_length = (int)(conv_file_name(path) - path);
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		name->bytes.count = 0;
		conv_buffer_format(name, "%.*s.libconv-%d-%d.tmp", folder_length, path,
				   (int)gettid(), attempt);
		const char *text = conv_buffer_text(name);
		if (name->failed) {
			errno = ENOMEM;
			break;
		}
		int descriptor = open(text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (descriptor >= 0 || errno != EEXIST)
			return descriptor;
	}
	return -1;
}

/* `earlier` is NULL if there is no file yet. Returns an errno value, or 0. */
static int replace(const char *path, const struct stat *earlier, const struct conv_buffer *contents)
{
	CONV_AUTO_BUFFER struct conv_buffer name = { 0 };
	int descriptor = create_beside(path, &name);
	if (descriptor < 0)
		return errno;
	/* Best effort: some file systems have no modes. */
	if (earlier)
		(void)fchmod(descriptor, earlier->st_mode & 0777);
	int failure = write_and_close(descriptor, contents);
	if (failure == 0 && rename(conv_buffer_text(&name), path) != 0)
		failure = errno;
	if (failure != 0)
		unlink(conv_buffer_text(&name));
	return failure;
}

/* Returns an errno value, or 0. */
static int save(const char *path, const struct conv_buffer *contents)
{
	struct stat earlier;
	if (stat(path, &earlier) != 0)
		return errno == ENOENT ? replace(path, NULL, contents) : errno;
	if (S_ISREG(earlier.st_mode)) {
		CONV_AUTO_FREE char *destination = realpath(path, NULL);
		return destination ? replace(destination, &earlier, contents) : errno;
	}
	int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return descriptor < 0 ? errno : write_and_close(descriptor, contents);
}

struct conv_error *conv_save(const char *path, const struct conv_buffer *contents)
{
	CONV_TRY(conv_buffer_status(contents));
	int failure = save(path, contents);
	return failure == 0 ? NULL : conv_error_from_errno(failure, path, "write");
}
