#include "pipeline/input.h"

#include "counts/file.h"
#include "export/text_blocks.h"
#include "input/unwrap.h"
#include "trace/reader.h"

void input_deinit(struct input *input)
{
	conv_stream_destroy(input->stream);
	input->stream = NULL;
}

static enum input_kind kind_of_head(struct conv_cursor head)
{
	if (conv_counts_file_recognises(head))
		return INPUT_COUNTS;
	if (conv_cursor_starts_with(head, CONV_COUNTS_DUMP_TITLE))
		return INPUT_DUMP;
	head.left = CONV_MIN(head.left, (size_t)CONV_RECOGNISE_SIZE);
	return conv_text_counts_recognises(head) ? INPUT_TEXT_COUNTS : INPUT_OTHER;
}

static struct conv_error *find_kind(struct input *input)
{
	struct conv_cursor head;
	CONV_TRY(conv_stream_peek(input->stream, CONV_RECOGNISE_SIZE, &head));
	input->kind = kind_of_head(head);
	return NULL;
}

static struct conv_error *refuse_cut(void *context, const char *file, const char *how)
{
	(void)context;
	return conv_error_create(CONV_TRUNCATED, "%s: truncated: %s; copy it again", file, how);
}

struct conv_error *input_require_whole(struct input *input)
{
	return conv_unwrap_on_cut(input->stream, (struct conv_cut_handler){ .handle = refuse_cut });
}

struct conv_error *input_open(struct input *input, const char *path)
{
	CONV_TRY(conv_stream_open(path, &input->stream));
	CONV_TRY(conv_unwrap(&input->stream));
	CONV_TRY(input_require_whole(input));
	return find_kind(input);
}

struct conv_error *input_open_any(struct input *input, const char *path)
{
	CONV_TRY(conv_trace_open_stream(path, &input->stream));
	return find_kind(input);
}

struct conv_error *input_open_recording(struct input *input, const char *path)
{
	CONV_TRY(input_open_any(input, path));
	if (input->kind == INPUT_OTHER)
		return NULL;
	return conv_error_create(
		CONV_WRONG_KIND,
		"%s: holds counts, and is not a recording; `hwpgo emit` makes a profile of counts%s",
		input->stream->name,
		input->kind == INPUT_COUNTS ? ", and `hwpgo merge --format text -o -` shows them"
					    : "");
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

struct conv_error *input_add_counts(struct input *input, uint64_t weight,
				    struct conv_count_set *set)
{
	struct conv_stream *stream = input->stream;
	struct conv_cursor bytes;
	CONV_TRY(conv_stream_peek(stream, CONV_COUNTS_HEADER_SIZE, &bytes));
	if (input->kind != INPUT_COUNTS)
		return conv_error_create(CONV_WRONG_KIND, "%s: %s", stream->name,
					 advice_for(input, bytes));
	while (bytes.left > 0) {
		size_t size;
		CONV_TRY(conv_counts_file_measure(bytes, stream->name, &size));
		CONV_TRY(conv_stream_peek(stream, size, &bytes));
		CONV_TRY(conv_counts_file_add(bytes, stream->name, weight, set));
		conv_stream_consume(stream, size);
		CONV_TRY(conv_stream_peek(stream, CONV_COUNTS_HEADER_SIZE, &bytes));
	}
	return NULL;
}
