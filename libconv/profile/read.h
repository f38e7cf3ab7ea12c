/*
 * Reading sample profiles in LLVM's text and binary formats and in gcc's, whoever wrote them.
 * Counts of vtables are read and left out, and so are gcc's source files and times.
 */
#ifndef CONV_PROFILE_READ_H
#define CONV_PROFILE_READ_H

#include "input/stream.h"
#include "profile/profile.h"

/* How much of a file's start conv_starts_as_profile should see. */
enum {
	CONV_PROFILE_HEAD_SIZE = 256 << 10
};

/* Also true for the profiles that the reader refuses by name, such as instrumented ones. */
bool conv_starts_as_profile(struct conv_cursor head);

bool conv_starts_as_extbinary(struct conv_cursor head);

/*
 * Fills an empty profile, which is to be deinitialised on failure too, from an unwrapped stream
 * that is at its start. Warns of what it can read and clang cannot.
 */
struct conv_error *conv_profile_read_stream(struct conv_stream *stream, const struct conv_log *log,
					    struct conv_profile *profile);

#endif
