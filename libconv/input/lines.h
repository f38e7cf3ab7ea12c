/* A stream as numbered lines, without their endings or a byte order mark. */
#ifndef CONV_INPUT_LINES_H
#define CONV_INPUT_LINES_H

#include "input/scan.h"
#include "input/stream.h"

struct conv_lines {
	struct conv_stream *stream;
	/* The current line, valid until the stream is next used. */
	struct conv_scan text;
	uint64_t number;
	bool is_past_end;
	bool lacks_newline;
	bool precedes_tab; /* the next line begins with one */
	size_t size;	   /* in the stream */
	bool is_put_back;
};

struct conv_error *conv_lines_next(struct conv_lines *lines);

/* Makes the next call give the current line again. */
static inline void conv_lines_put_back(struct conv_lines *lines)
{
	lines->is_put_back = true;
}

/* Shows about `size` bytes from the current line on. Keeps that line valid. */
struct conv_error *conv_lines_look_ahead(struct conv_lines *lines, size_t size,
					 struct conv_scan *text);

/* Consumes the first line of `text` and returns it. */
struct conv_scan conv_lines_split(struct conv_scan *text);

/* The error for the current line, which does not hold what was `expected` at `place`. */
CONV_MAKES_ERROR struct conv_error *conv_lines_unreadable(const struct conv_lines *lines,
							  const char *place, const char *expected);

#endif
