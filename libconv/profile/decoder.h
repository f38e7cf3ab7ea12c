/* The parts that LLVM's binary profile formats are made of. */
#ifndef CONV_PROFILE_DECODER_H
#define CONV_PROFILE_DECODER_H

#include "profile/readers.h"

struct conv_profile_decoder {
	const char *file_name;
	struct conv_profile *profile;
	struct conv_cursor bytes; /* of the part that is being read */
	bool has_vtables;
	/* Bytes of text that the file has stood for so far. */
	uint64_t context_text_size;
	uint64_t mentions_text_size;
	CONV_VECTOR(const char *) names;
	CONV_VECTOR(const char *) contexts;
};

void conv_profile_decoder_deinit(struct conv_profile_decoder *decoder);

static inline uint64_t conv_decode_number(struct conv_cursor *bytes)
{
	return conv_cursor_uleb128(bytes, UINT64_MAX);
}

CONV_MAKES_ERROR struct conv_error *conv_profile_damaged(const struct conv_profile_decoder *decoder,
							 const char *part);

/* Fails if the cursor is overrun, or the names have been mentioned too often. */
struct conv_error *conv_decoder_status(const struct conv_profile_decoder *decoder,
				       const char *part);

struct conv_error *conv_skip_summary(struct conv_profile_decoder *decoder);
/* `flags` are those of a name section. */
struct conv_error *conv_decode_names(struct conv_profile_decoder *decoder, uint64_t flags);
struct conv_error *conv_decode_contexts(struct conv_profile_decoder *decoder);

/* These three read to the end of the part. */
struct conv_error *conv_decode_functions(struct conv_profile_decoder *decoder);
struct conv_error *conv_decode_symbols(struct conv_profile_decoder *decoder);
/* Needs a profile whose loading is finished. */
struct conv_error *conv_decode_metadata(struct conv_profile_decoder *decoder, uint64_t flags);

#endif
