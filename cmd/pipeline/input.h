/* An input that may hold counts, and what kind it is. */
#ifndef CMD_PIPELINE_INPUT_H
#define CMD_PIPELINE_INPUT_H

#include "counts/set.h"
#include "input/stream.h"

enum input_kind {
	INPUT_OTHER, /* a recording, if anything */
	INPUT_COUNTS,
	INPUT_TEXT_COUNTS, /* llvm-profgen's or AutoFDO's */
	INPUT_DUMP,
};

/* A zeroed input is closed. */
struct input {
	struct conv_stream *stream; /* with any compression and encoding removed */
	enum input_kind kind;
};

void input_deinit(struct input *input);

/* Opens a file that is of use only if it is whole. */
struct conv_error *input_open(struct input *input, const char *path);

/* Opens counts, or a recording, which may be a folder or cut short. */
struct conv_error *input_open_any(struct input *input, const char *path);

/* The same, for verbs that need the recording itself. */
struct conv_error *input_open_recording(struct input *input, const char *path);

/* Makes it an error if its compressed data is cut short. */
struct conv_error *input_require_whole(struct input *input);

/* Adds a counts file, or several that follow each other. Says what to do with other kinds. */
struct conv_error *input_add_counts(struct input *input, uint64_t weight,
				    struct conv_count_set *set);

#endif
