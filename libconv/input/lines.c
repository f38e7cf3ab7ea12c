#include "input/lines.h"

#include <inttypes.h>

#include "base/text.h"

enum {
	LINE_MAX_MIB = 4,
	EXCERPT_SIZE = 48
};

static struct conv_scan scan_of(struct conv_cursor bytes)
{
	const char *text = (const char *)bytes.next;
	return (struct conv_scan){ text, text + bytes.left };
}

/* Files joined with `cat` have byte order marks in the middle too. */
static struct conv_scan without_wrapping(struct conv_scan line)
{
	conv_scan_literal(&line, "\xef\xbb\xbf");
	conv_scan_suffix(&line, "\n");
	while (conv_scan_suffix(&line, "\r"))
		continue;
	return line;
}

struct conv_scan conv_lines_split(struct conv_scan *text)
{
	struct conv_scan line = *text;
	const char *newline = memchr(line.next, '\n', conv_scan_left(line));
	if (newline)
		line.end = newline + 1;
	text->next = line.end;
	return without_wrapping(line);
}

/* Shows a whole line and the byte after it, as far as the stream has them. */
static struct conv_error *peek_line(struct conv_lines *lines, struct conv_cursor *bytes)
{
	size_t searched = 0;
	for (size_t wanted = 1;; wanted = bytes->left + 1) {
		CONV_TRY(conv_stream_peek(lines->stream, wanted, bytes));
		const uint8_t *newline =
			memchr(bytes->next + searched, '\n', bytes->left - searched);
		searched = newline ? (size_t)(newline - bytes->next) : bytes->left;
		if (searched > (size_t)LINE_MAX_MIB << 20)
			return conv_error_create(CONV_LIMIT,
						 "%s: line %" PRIu64 " is longer than %d MiB; save "
						 "the output of `perf script` with its line ends",
						 lines->stream->name, lines->number, LINE_MAX_MIB);
		if (searched + 1 < bytes->left || bytes->left < wanted) {
			lines->lacks_newline = !newline;
			lines->size = searched + (newline != NULL);
			return NULL;
		}
	}
}

static void point_at(struct conv_lines *lines, struct conv_cursor bytes)
{
	lines->text = without_wrapping(scan_of(conv_cursor_over(bytes.next, lines->size)));
}

struct conv_error *conv_lines_next(struct conv_lines *lines)
{
	if (lines->is_put_back) {
		lines->is_put_back = false;
		return NULL;
	}
	conv_stream_consume(lines->stream, lines->size);
	lines->number++;
	struct conv_cursor bytes;
	CONV_TRY(peek_line(lines, &bytes));
	point_at(lines, bytes);
	lines->is_past_end = lines->size == 0;
	lines->precedes_tab = lines->size < bytes.left && bytes.next[lines->size] == '\t';
	return NULL;
}

struct conv_error *conv_lines_look_ahead(struct conv_lines *lines, size_t size,
					 struct conv_scan *text)
{
	struct conv_cursor bytes;
	CONV_TRY(conv_stream_peek(lines->stream, size, &bytes));
	point_at(lines, bytes);
	bytes.left = CONV_MIN(bytes.left, size);
	*text = scan_of(bytes);
	return NULL;
}

struct conv_error *conv_lines_unreadable(const struct conv_lines *lines, const char *place,
					 const char *expected)
{
	struct conv_scan rest = conv_scan_trimmed((struct conv_scan){ place, lines->text.end });
	char excerpt[EXCERPT_SIZE + 1] = { 0 };
	memcpy(excerpt, rest.next, CONV_MIN(conv_scan_left(rest), (size_t)EXCERPT_SIZE));
	CONV_AUTO_BUFFER struct conv_buffer found = { 0 };
	conv_buffer_append_printable(&found, excerpt);
	return conv_error_create(
		CONV_DAMAGED,
		"%s: line %" PRIu64 ": expected %s, found \"%s%s\"; give the perf.data itself, or "
		"save only the standard output of `perf script --show-task-events "
		"--show-mmap-events -F pid,tid,event,ip,brstack`",
		lines->stream->name, lines->number, expected, conv_buffer_text(&found),
		conv_scan_left(rest) > EXCERPT_SIZE ? "..." : "");
}
