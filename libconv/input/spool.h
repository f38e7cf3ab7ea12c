/* Lets a pipe be read more than once, by keeping what has passed in a nameless temporary file. */
#ifndef CONV_INPUT_SPOOL_H
#define CONV_INPUT_SPOOL_H

#include "input/stream.h"

/*
 * Replaces `*stream`, which is at its start, by one that can rewind, unless it can itself. On
 * failure `*stream` is still to be destroyed, and may be NULL.
 */
struct conv_error *conv_spool(struct conv_stream **stream);

#endif
