#include "input/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"

/* A short recording needs no folder to write to. */
enum {
	HEAD_SIZE = 1 << 20
};

struct spool {
	struct conv_stream *pipe; /* its offset is the size of all that is kept */
	bool has_ended;
	uint64_t offset;
	struct conv_buffer head;
	int descriptor; /* of the bytes after the head, or -1 */
};

static const char *temporary_folder(void)
{
	const char *folder = secure_getenv("TMPDIR");
	return folder && *folder ? folder : "/tmp";
}

static struct conv_error *cannot_keep(const struct spool *spool, int number)
{
	return conv_error_create(CONV_IO,
				 "%s: a pipe is read twice, and its copy cannot be kept in %s: %s; "
				 "set TMPDIR to a folder with room for it, or give a file",
				 spool->pipe->name, temporary_folder(), strerror(number));
}

static struct conv_error *create_file(struct spool *spool)
{
	CONV_AUTO_BUFFER struct conv_buffer path = { 0 };
	conv_buffer_format(&path, "%s/hwpgo-XXXXXX", temporary_folder());
	conv_buffer_append(&path, "", 1);
	CONV_TRY(conv_buffer_status(&path));
	spool->descriptor = mkostemp(path.bytes.items, O_CLOEXEC);
	if (spool->descriptor < 0 || unlink(path.bytes.items) != 0)
		return cannot_keep(spool, errno);
	return NULL;
}

/* May keep fewer than `*size` bytes, and then lowers it. */
static struct conv_error *keep(struct spool *spool, const uint8_t *bytes, size_t *size)
{
	if (spool->offset < HEAD_SIZE) {
		*size = CONV_MIN(*size, HEAD_SIZE - spool->offset);
		conv_buffer_append(&spool->head, bytes, *size);
		return conv_buffer_status(&spool->head);
	}
	if (spool->descriptor < 0)
		CONV_TRY(create_file(spool));
	ssize_t written = TEMP_FAILURE_RETRY(write(spool->descriptor, bytes, *size));
	if (written <= 0)
		return cannot_keep(spool, written < 0 ? errno : ENOSPC);
	*size = (size_t)written;
	return NULL;
}

static struct conv_error *read_new(struct spool *spool, uint8_t *bytes, size_t *size)
{
	struct conv_cursor ahead = { 0 };
	if (!spool->has_ended)
		CONV_TRY(conv_stream_peek(spool->pipe, 1, &ahead));
	*size = CONV_MIN(*size, ahead.left);
	spool->has_ended = ahead.left == 0;
	if (*size == 0)
		return NULL;
	CONV_TRY(keep(spool, ahead.next, size));
	memcpy(bytes, ahead.next, *size);
	conv_stream_consume(spool->pipe, *size);
	return NULL;
}

static struct conv_error *read_kept(const struct spool *spool, uint8_t *bytes, size_t *size)
{
	if (spool->offset < HEAD_SIZE) {
		*size = CONV_MIN(*size, spool->head.bytes.count - spool->offset);
		memcpy(bytes, spool->head.bytes.items + spool->offset, *size);
		return NULL;
	}
	ssize_t got = TEMP_FAILURE_RETRY(
		pread(spool->descriptor, bytes, *size, (off_t)(spool->offset - HEAD_SIZE)));
	if (got <= 0)
		return cannot_keep(spool, got < 0 ? errno : EIO);
	*size = (size_t)got;
	return NULL;
}

static struct conv_error *spool_read(void *state, uint8_t *bytes, size_t capacity, size_t *size)
{
	struct spool *spool = state;
	*size = capacity;
	CONV_TRY(spool->offset < spool->pipe->offset ? read_kept(spool, bytes, size)
						     : read_new(spool, bytes, size));
	spool->offset += *size;
	return NULL;
}

static struct conv_error *spool_seek(void *state, uint64_t *offset)
{
	struct spool *spool = state;
	*offset = CONV_MIN(*offset, spool->pipe->offset);
	spool->offset = *offset;
	return NULL;
}

static void spool_destroy(void *state)
{
	struct spool *spool = state;
	if (spool->descriptor >= 0)
		close(spool->descriptor);
	conv_buffer_deinit(&spool->head);
	conv_stream_destroy(spool->pipe);
	free(spool);
}

struct conv_error *conv_spool(struct conv_stream **stream)
{
	if (conv_stream_can_rewind(*stream))
		return NULL;
	struct spool *spool = malloc(sizeof(*spool));
	if (!spool)
		return conv_error_no_memory();
	*spool = (struct spool){ .pipe = *stream, .descriptor = -1 };
	*stream = NULL;
	struct conv_source source = {
		.read = spool_read,
		.seek = spool_seek,
		.destroy = spool_destroy,
		.state = spool,
	};
	const struct conv_stream *file = spool->pipe->file;
	CONV_TRY(conv_stream_create(file->name, source, CONV_SIZE_UNKNOWN, stream));
	(*stream)->file = file;
	return NULL;
}
