/* Streams over files, pipes and standard input. */
#include "trace/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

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
	file->size = CONV_SIZE_UNKNOWN;
	if (S_ISREG(status.st_mode)) {
		off_t start = lseek(file->descriptor, 0, SEEK_CUR);
		file->start = (uint64_t)CONV_MAX(start, 0);
		file->size =
			(uint64_t)status.st_size - CONV_MIN(file->start, (uint64_t)status.st_size);
	}
	return NULL;
}

struct conv_error *conv_stream_open(const char *path, struct conv_stream **ret)
{
	bool is_standard_input = strcmp(path, "-") == 0;
	const char *name = is_standard_input ? "standard input" : path;
	size_t name_size = strlen(name) + 1;
	struct file_source *file = calloc(1, sizeof(*file) + name_size);
	if (!file)
		return conv_error_no_memory();
	memcpy(file->name, name, name_size);
	file->descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					     : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct conv_error *error = measure(file);
	if (error) {
		file_destroy(file);
		return error;
	}
	struct conv_source source = {
		.read = file_read,
		.seek = file->size == CONV_SIZE_UNKNOWN ? NULL : file_seek,
		.destroy = file_destroy,
		.state = file,
	};
	return conv_stream_create(name, source, file->size, ret);
}
