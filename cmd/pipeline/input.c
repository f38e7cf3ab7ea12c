#include "pipeline/input.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "counts/file.h"
#include "export/text_counts.h"
#include "trace/unwrap/unwrap.h"

enum {
	/* Enough of a pipe to tell its kind, and how long a slow writer gets to send that much. */
	PIPE_HEAD_SIZE = 128,
	PIPE_WAIT_MILLISECONDS = 1000,
};

void input_deinit(struct input *input)
{
	conv_stream_destroy(input->stream);
	input->stream = NULL;
}

static enum input_kind kind_of_head(struct conv_cursor head)
{
	size_t title_size = strlen(CONV_COUNTS_DUMP_TITLE);
	if (conv_counts_file_recognises(head))
		return INPUT_COUNTS;
	if (head.left >= title_size && memcmp(head.next, CONV_COUNTS_DUMP_TITLE, title_size) == 0)
		return INPUT_DUMP;
	head.left = CONV_MIN(head.left, (size_t)CONV_RECOGNISE_SIZE);
	return conv_text_counts_recognises(head) ? INPUT_TEXT_COUNTS : INPUT_OTHER;
}

struct conv_error *input_open(struct input *input, const char *path)
{
	CONV_TRY(conv_stream_open(path, &input->stream));
	CONV_TRY(conv_unwrap(&input->wrapping, &input->stream));
	struct conv_cursor head;
	CONV_TRY(conv_stream_peek(input->stream, CONV_RECOGNISE_SIZE, &head));
	input->kind = kind_of_head(head);
	return NULL;
}

/* tee copies from a pipe and leaves its bytes there. Gives how many, which is 0 on failure. */
static size_t peek_at_pipe(int descriptor, uint8_t head[PIPE_HEAD_SIZE])
{
	int copy[2];
	if (pipe2(copy, O_CLOEXEC) != 0)
		return 0;
	ssize_t size = 0;
	for (int waited = 0; waited < PIPE_WAIT_MILLISECONDS; waited++) {
		struct pollfd hang_up = { .fd = descriptor };
		bool has_ended = poll(&hang_up, 1, waited > 0) != 0;
		size = tee(descriptor, copy[1], PIPE_HEAD_SIZE, 0);
		if (size > 0)
			size = read(copy[0], head, PIPE_HEAD_SIZE);
		if (size <= 0 || size == PIPE_HEAD_SIZE || has_ended)
			break;
	}
	close(copy[0]);
	close(copy[1]);
	return (size_t)CONV_MAX(size, 0);
}

static enum input_kind kind_of_pipe(const char *path)
{
	uint8_t head[PIPE_HEAD_SIZE];
	if (strcmp(path, "-") == 0)
		return kind_of_head(conv_cursor_over(head, peek_at_pipe(STDIN_FILENO, head)));
	/* A named pipe cannot be opened twice, unlike the shell's <(...). */
	struct statfs system;
	if (statfs(path, &system) != 0 || system.f_type != PIPEFS_MAGIC)
		return INPUT_OTHER;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return INPUT_OTHER;
	size_t size = peek_at_pipe(descriptor, head);
	close(descriptor);
	return kind_of_head(conv_cursor_over(head, size));
}

enum input_kind input_kind_of(const char *path)
{
	struct stat status;
	if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
		return INPUT_OTHER;
	if (S_ISFIFO(status.st_mode))
		return kind_of_pipe(path);
	/* Reading it as a recording will report any fault. */
	CONV_CLEANUP(input_deinit) struct input input = { 0 };
	if (S_ISREG(status.st_mode))
		conv_error_destroy(input_open(&input, path));
	return input.kind;
}

static const char *advice_for(const struct input *input, struct conv_cursor head)
{
	if (head.left == 0)
		return "is empty; check that `hwpgo count` ran and finished";
	if (input->kind == INPUT_DUMP)
		return "is the text dump of a counts file, which is not read back; give the file itself";
	if (input->kind == INPUT_TEXT_COUNTS)
		return "holds llvm-profgen's or AutoFDO's counts; make a counts file of it with `hwpgo count --binary`";
	return "is not a counts file; for a recording use `hwpgo count` first, or `hwpgo convert`";
}

struct conv_error *input_check_whole(const struct input *input)
{
	if (!input->wrapping.info.truncated)
		return NULL;
	return conv_error_create(
		CONV_TRUNCATED,
		"%s: truncated: its compressed or encoded data ends early; copy it again",
		input->stream->name);
}

struct conv_error *input_add_counts(struct input *input, uint64_t weight,
				    struct conv_count_set *set)
{
	struct conv_stream *stream = input->stream;
	struct conv_cursor bytes;
	CONV_TRY(conv_stream_peek(stream, CONV_COUNTS_HEADER_SIZE, &bytes));
	if (input->kind != INPUT_COUNTS) {
		CONV_TRY(input_check_whole(input));
		return conv_error_create(CONV_WRONG_KIND, "%s: %s", stream->name,
					 advice_for(input, bytes));
	}
	while (bytes.left > 0) {
		size_t size;
		CONV_TRY(conv_counts_file_measure(bytes, stream->name, &size));
		CONV_TRY(conv_stream_peek(stream, size, &bytes));
		CONV_TRY(conv_counts_file_add(bytes, stream->name, weight, set));
		conv_stream_consume(stream, size);
		CONV_TRY(conv_stream_peek(stream, CONV_COUNTS_HEADER_SIZE, &bytes));
	}
	return input_check_whole(input);
}

struct conv_error *refuse_counts(const char *path)
{
	enum input_kind kind = input_kind_of(path);
	if (kind == INPUT_OTHER)
		return NULL;
	return conv_error_create(
		CONV_WRONG_KIND,
		"%s: holds counts, and is not a recording; `hwpgo emit` makes a profile of counts%s",
		strcmp(path, "-") == 0 ? "standard input" : path,
		kind == INPUT_COUNTS ? ", and `hwpgo merge --format text -o -` shows them" : "");
}
