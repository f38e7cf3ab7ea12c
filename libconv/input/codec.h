/* What one kind of wrapping provides. A new kind is one file, and one row in unwrap.c. */
#ifndef CONV_INPUT_CODEC_H
#define CONV_INPUT_CODEC_H

#include "base/cursor.h"

/* A step is given this much input, unless the file ends first, and this much room. */
enum {
	CONV_CODEC_UNIT = 4
};

struct conv_codec_step {
	struct conv_cursor input;
	uint8_t *output;
	size_t capacity;
	size_t size;	    /* of the output so far */
	bool is_whole;	    /* the input may end here; kept from step to step */
	bool out_of_memory; /* set along with a fault, which is then not the data's */
};

struct conv_codec {
	const char *name;
	bool (*recognises)(struct conv_cursor head);
	void *(*create)(void); /* NULL if out of memory */
	void (*destroy)(void *state);
	/*
	 * Consumes input or gives output, if it can.
	 * Returns what is wrong with the data, or NULL.
	 */
	const char *(*step)(void *state, struct conv_codec_step *step);
};

extern const struct conv_codec conv_gzip_codec;
extern const struct conv_codec conv_zstd_codec;
extern const struct conv_codec conv_utf16_codec;

#endif
