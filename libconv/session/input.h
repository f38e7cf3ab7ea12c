/* An input, and what kind it is. */
#ifndef CONV_SESSION_INPUT_H
#define CONV_SESSION_INPUT_H

#include "input/stream.h"

/* What the caller can use. Within that, the content decides. */
enum conv_expected {
	CONV_EXPECT_SAMPLES, /* a recording, or counts of any kind */
	CONV_EXPECT_RECORDING,
	CONV_EXPECT_COUNTS,
	CONV_EXPECT_TEXT_COUNTS, /* whatever does not start as a counts file */
	CONV_EXPECT_PROFILE,
	CONV_EXPECT_ANYTHING,
};

enum conv_input_kind {
	CONV_INPUT_RECORDING, /* if anything; it may be a folder, or cut short */
	CONV_INPUT_COUNTS,
	CONV_INPUT_TEXT_COUNTS, /* llvm-profgen's or AutoFDO's */
	CONV_INPUT_DUMP,
	CONV_INPUT_PROFILE,
	CONV_INPUT_EMPTY,   /* where a profile would have done */
	CONV_INPUT_UNKNOWN, /* where only counts would have */
};

/* A zeroed input is closed. */
struct conv_input {
	const char *path;
	struct conv_stream *stream; /* with any compression and encoding removed */
	enum conv_input_kind kind;
	bool is_extbinary;
};

void conv_input_deinit(struct conv_input *input);

struct conv_error *conv_input_open(struct conv_input *input, const char *path,
				   enum conv_expected expected);

/* The error for an input that is no counts file, with what to do about its kind. */
struct conv_error *conv_input_refuse(const struct conv_input *input);

#endif
