/* Removes the compression and the encoding that a recording was saved with. */
#ifndef CONV_INPUT_UNWRAP_H
#define CONV_INPUT_UNWRAP_H

#include "input/stream.h"

/*
 * Replaces `*stream`, which is at its start, by a stream of what it wraps, if anything. That one
 * can rewind if the original can. On failure `*stream` is still to be destroyed, and may be NULL.
 */
struct conv_error *conv_unwrap(struct conv_stream **stream);

/* Is told that the wrapping of `file` ends early, and may fail the read. */
struct conv_cut_handler {
	struct conv_error *(*handle)(void *context, const char *file, const char *how);
	void *context;
};

/* Sets the handler of an unwrapped stream. It hears at once of a cut that was found before. */
struct conv_error *conv_unwrap_on_cut(struct conv_stream *stream, struct conv_cut_handler handler);

#endif
