#include "jit/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	WINDOW_CAPACITY = 128 * 1024
};

struct conv_error *conv_jit_file_open(struct conv_jit_file *file, const char *path,
				      const struct conv_log *log)
{
	/* Merely opening a device can have effects, so look first. */
	struct stat status;
	if (stat(path, &status) != 0)
		return conv_error_from_errno(errno, path, "open");
	if (!S_ISREG(status.st_mode))
		return conv_error_create(
			CONV_WRONG_KIND,
			"%s: not a regular file; copy the perf map or jitdump to one", path);

	/* O_NONBLOCK, in case a FIFO has just taken its place. */
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (descriptor < 0)
		return conv_error_from_errno(errno, path, "open");
	*file = (struct conv_jit_file){
		.path = path,
		.log = log,
		.descriptor = descriptor,
		.size = (uint64_t)status.st_size,
		.window = malloc(WINDOW_CAPACITY),
	};
	return file->window ? NULL : conv_error_no_memory();
}

void conv_jit_file_close(struct conv_jit_file *file)
{
	if (file->path)
		close(file->descriptor);
	free(file->window);
}

static void move_window(struct conv_jit_file *file, uint64_t offset)
{
	size_t wanted = CONV_MIN(file->size - offset, (uint64_t)WINDOW_CAPACITY);
	file->window_offset = offset;
	file->window_size = 0;
	while (file->window_size < wanted) {
		uint64_t end = offset + file->window_size;
		ssize_t got = pread(file->descriptor, file->window + file->window_size,
				    wanted - file->window_size, (off_t)end);
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			conv_warn_error(file->log,
					conv_error_from_errno(errno, file->path, "read"));
		if (got <= 0) {
			file->size = end;
			return;
		}
		file->window_size += (size_t)got;
	}
}

struct conv_cursor conv_jit_file_peek(struct conv_jit_file *file, uint64_t offset)
{
	if (offset >= file->size)
		return conv_cursor_over(file->window, 0);
	uint64_t end = CONV_MIN(offset + CONV_JIT_PEEK_MAX, file->size);
	if (offset < file->window_offset || end > file->window_offset + file->window_size)
		move_window(file, offset);
	return conv_cursor_over(file->window + (offset - file->window_offset),
				CONV_MIN(end, file->size) - offset);
}
