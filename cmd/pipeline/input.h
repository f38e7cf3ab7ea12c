/* An input that may hold counts, and what kind it is. */
#ifndef CMD_PIPELINE_INPUT_H
#define CMD_PIPELINE_INPUT_H

#include "counts/set.h"
#include "trace/reader.h"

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
	struct conv_trace wrapping; /* notes compressed data that ends early */
};

void input_deinit(struct input *input);

struct conv_error *input_open(struct input *input, const char *path);

/* Leaves the input unread. Gives INPUT_OTHER where it cannot look without consuming. */
enum input_kind input_kind_of(const char *path);

/* Adds a counts file, or several that follow each other. Says what to do with other kinds. */
struct conv_error *input_add_counts(struct input *input, uint64_t weight,
				    struct conv_count_set *set);

/* Once it is read: fails if its compressed data was cut short. */
struct conv_error *input_check_whole(const struct input *input);

/* For verbs that need the recording itself. */
struct conv_error *refuse_counts(const char *path);

#endif
