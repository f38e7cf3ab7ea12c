/*
 * The file that a new recording takes the place of. As with perf, FILE becomes FILE.old, unless it
 * is empty. Unlike with perf, a recording without samples does not push out a better FILE.old.
 */
#ifndef CONV_RECORD_EARLIER_H
#define CONV_RECORD_EARLIER_H

#include "base/error.h"
#include "base/util.h"

/* A zeroed one stands for an output that is no regular file, and has nothing to keep. */
struct conv_earlier {
	const char *path;
	char *old_path;
	bool pushes_out_old; /* keeping it will lose what is in FILE.old */
	bool was_kept;
};

void conv_earlier_deinit(struct conv_earlier *earlier);

/* Changes no file. Fails if the one at `path`, which is borrowed, could not be kept. */
struct conv_error *conv_earlier_find(struct conv_earlier *earlier, const char *path);

/* Moves it out of the way, if it is worth keeping. */
struct conv_error *conv_earlier_keep(struct conv_earlier *earlier);

#endif
