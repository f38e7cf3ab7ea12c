/* Streams over files, pipes and standard input. */
#include "input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	PIPE_SIZE = 1 << 20
};

struct file_source {
	int descriptor;
	uint64_t start; /* standard input may be a file that was partly read */
	uint64_t offset;
	/* Fixed when opened, so that two passes agree even if a recorder is still writing. */
	uint64_t size;
	char name[];
};

static struct conv_error *file_read(void *state, uint8_t *bytes, size_t capacity, size_t *size)
{
	struct file_source *file = state;
	bool is_pipe = file->size == CONV_SIZE_UNKNOWN;
	capacity = CONV_MIN(capacity, file->size - file->offset);

	ssize_t result;
	do {
		result = is_pipe ? read(file->descriptor, bytes, capacity)
				 : pread(file->descriptor, bytes, capacity,
					 (off_t)(file->start + file->offset));
	} while (result < 0 && errno == EINTR);
	if (result < 0)
		return conv_error_from_errno(errno, file->name, "read");
	if (result == 0 && capacity > 0 && !is_pipe)
		return conv_error_create(CONV_IO,
					 "%s: the file shrank while it was being read; try again "
					 "once nothing is writing to it",
					 file->name);
	file->offset += (uint64_t)result;
	*size = (size_t)result;
	return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other sources lower the offset. */
static struct conv_error *file_seek(void *state, uint64_t *offset)
{
	struct file_source *file = state;
	file->offset = *offset;
	return NULL;
}

static void file_destroy(void *state)
{
	struct file_source *file = state;
	if (file->descriptor >= 0)
		close(file->descriptor);
	free(file);
}

static struct conv_error *measure(struct file_source *file)
{
	struct stat status;
	if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
		return conv_error_from_errno(errno, file->name, "open");
	if (isatty(file->descriptor))
		return conv_error_create(CONV_WRONG_KIND,
					 "%s: is a terminal; name a recording, or pipe one in",
					 file->name);
	/* A larger pipe halves the time to read it. Failing to get one does no harm. */
	if (S_ISFIFO(status.st_mode))
		fcntl(file->descriptor, F_SETPIPE_SZ, PIPE_SIZE);
	file->size = CONV_SIZE_UNKNOWN;
	if (S_ISREG(status.st_mode)) {
		off_t start = lseek(file->descriptor, 0, SEEK_CUR);
		file->start = (uint64_t)CONV_MAX(start, 0);
		file->size =
			(uint64_t)status.st_size - CONV_MIN(file->start, (uint64_t)status.st_size);
	}
	return NULL;
}

static struct file_source *create_source(const char *name)
{
	size_t name_size = strlen(name) + 1;
	struct file_source *file = calloc(1, sizeof(*file) + name_size);
	if (file)
		memcpy(file->name, name, name_size);
	return file;
}

static struct conv_error *file_reopen(const void *state, struct conv_stream **ret);

static struct conv_error *create_stream(struct file_source *file, struct conv_stream **ret)
{
	bool is_pipe = file->size == CONV_SIZE_UNKNOWN;
	struct conv_source source = {
		.read = file_read,
		.seek = is_pipe ? NULL : file_seek,
		.destroy = file_destroy,
		.state = file,
		.reopen = is_pipe ? NULL : file_reopen,
	};
	return conv_stream_create(file->name, source, file->size, ret);
}

static struct conv_error *file_reopen(const void *state, struct conv_stream **ret)
{
	const struct file_source *original = state;
	struct file_source *file = create_source(original->name);
	if (!file)
		return conv_error_no_memory();
	file->start = original->start;
	file->size = original->size;
	file->descriptor = fcntl(original->descriptor, F_DUPFD_CLOEXEC, 0);
	if (file->descriptor >= 0)
		return create_stream(file, ret);
	struct conv_error *error = conv_error_from_errno(errno, file->name, "open");
	file_destroy(file);
	return error;
}

struct conv_error *conv_stream_open(const char *path, struct conv_stream **ret)
{
	bool is_standard_input = strcmp(path, "-") == 0;
	struct file_source *file = create_source(is_standard_input ? "standard input" : path);
	if (!file)
		return conv_error_no_memory();
	file->descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					     : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct conv_error *error = measure(file);
	if (!error)
		return create_stream(file, ret);
	file_destroy(file);
	return error;
}
