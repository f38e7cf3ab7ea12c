#include "session/input.h"

#include "count/text/blocks.h"
#include "counts/file.h"
#include "input/unwrap.h"
#include "profile/read.h"
#include "trace/trace.h"

void conv_input_deinit(struct conv_input *input)
{
	conv_stream_destroy(input->stream);
}

static enum conv_input_kind kind_of_head(struct conv_cursor head, enum conv_expected expected)
{
	if (expected == CONV_EXPECT_PROFILE)
		return head.left > 0 ? CONV_INPUT_PROFILE : CONV_INPUT_EMPTY;
	if (conv_counts_file_recognises(head))
		return CONV_INPUT_COUNTS;
	if (expected == CONV_EXPECT_TEXT_COUNTS)
		return CONV_INPUT_TEXT_COUNTS;
	if (conv_cursor_starts_with(head, CONV_COUNTS_DUMP_TITLE))
		return CONV_INPUT_DUMP;
	struct conv_cursor start = head;
	start.left = CONV_MIN(head.left, (size_t)CONV_RECOGNISE_SIZE);
	if (conv_text_counts_recognises(start))
		return CONV_INPUT_TEXT_COUNTS;
	if (expected == CONV_EXPECT_ANYTHING && (head.left == 0 || conv_starts_as_profile(head)))
		return kind_of_head(head, CONV_EXPECT_PROFILE);
	return expected == CONV_EXPECT_COUNTS ? CONV_INPUT_UNKNOWN : CONV_INPUT_RECORDING;
}

static struct conv_error *refuse_cut(void *context, const char *file, const char *how)
{
	(void)context;
	return conv_error_create(CONV_TRUNCATED, "%s: truncated: %s; copy it again", file, how);
}

static struct conv_error *require_whole(struct conv_stream *stream)
{
	return conv_unwrap_on_cut(stream, (struct conv_cut_handler){ .handle = refuse_cut });
}

struct conv_error *conv_input_open(struct conv_input *input, const char *path,
				   enum conv_expected expected)
{
	input->path = path;
	if (expected == CONV_EXPECT_COUNTS || expected == CONV_EXPECT_TEXT_COUNTS) {
		CONV_TRY(conv_stream_open(path, &input->stream));
		CONV_TRY(conv_unwrap(&input->stream));
		CONV_TRY(require_whole(input->stream));
	} else {
		CONV_TRY(conv_trace_open_stream(path, &input->stream));
	}
	size_t size = expected == CONV_EXPECT_ANYTHING ? (size_t)CONV_PROFILE_HEAD_SIZE
						       : (size_t)CONV_RECOGNISE_SIZE;
	struct conv_cursor head;
	CONV_TRY(conv_stream_peek(input->stream, size, &head));
	input->kind = kind_of_head(head, expected);
	input->is_extbinary = conv_starts_as_extbinary(head);
	if (input->kind == CONV_INPUT_RECORDING || input->kind == CONV_INPUT_PROFILE)
		return NULL;
	if (expected != CONV_EXPECT_RECORDING)
		return require_whole(input->stream);
	return conv_error_create(
		CONV_WRONG_KIND,
		"%s: holds counts, and is not a recording; `hwpgo emit` makes a profile of counts%s",
		input->stream->name,
		input->kind == CONV_INPUT_COUNTS
			? ", and `hwpgo merge --format text -o -` shows them"
			: "");
}

static const char *advice_for(const struct conv_input *input)
{
	if (input->kind == CONV_INPUT_EMPTY)
		return "is empty; check that the command that wrote it finished";
	if (input->stream->end == 0)
		return "is empty; check that `hwpgo count` ran and finished";
	if (input->kind == CONV_INPUT_DUMP)
		return "is the text dump of a counts file, which is not read back; give the file itself";
	if (input->kind == CONV_INPUT_TEXT_COUNTS)
		return "holds llvm-profgen's or AutoFDO's counts; make a counts file of it with `hwpgo count --binary`";
	return "is not a counts file; for a recording use `hwpgo count` first, or `hwpgo convert`";
}

struct conv_error *conv_input_refuse(const struct conv_input *input)
{
	return conv_error_create(CONV_WRONG_KIND, "%s: %-s", input->stream->name,
				 advice_for(input));
}
