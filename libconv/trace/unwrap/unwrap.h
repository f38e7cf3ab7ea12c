/* Removes the compression and the encoding that a recording was saved with. */
#ifndef CONV_TRACE_UNWRAP_UNWRAP_H
#define CONV_TRACE_UNWRAP_UNWRAP_H

#include "trace/reader.h"

/*
 * Replaces `*stream`, which is at its start, by a stream of what it wraps, if anything. That one
 * can rewind if the original can. On failure `*stream` is still to be destroyed, and may be NULL.
 */
struct conv_error *conv_unwrap(struct conv_trace *trace, struct conv_stream **stream);

#endif
