/* What the addresses in a block of other tools' counts count from. The text does not say. */
#ifndef CONV_COUNT_TEXT_ORIGIN_H
#define CONV_COUNT_TEXT_ORIGIN_H

#include "binary/image/image.h"
#include "count/text/blocks.h"
#include "counts/offsets.h"

/* Stands for an address that is not the binary's, so that emitting reports it as such. */
#define CONV_OFFSET_OUTSIDE_CODE (CONV_OFFSET_EXTERNAL - 1)

/* Zeroed, it takes addresses for the offsets that counts hold. */
struct conv_text_origin {
	const struct conv_image *image;
	/* The image's code. Each `file_offset` is an address as the text has it. */
	struct conv_code_segments code;
};

void conv_text_origin_deinit(struct conv_text_origin *origin);

/* `uses_offsets` is llvm-profgen's --use-offset, and applies only to its blocks. */
struct conv_error *conv_text_origin_find(const struct conv_text_block *block,
					 const struct conv_image *image, bool uses_offsets,
					 struct conv_text_origin *origin);

/* The link address that an unsymbolized profile counts from, with or without --use-offset. */
uint64_t conv_unsymbolized_origin(const struct conv_image *image, bool uses_offsets);

/* The link address that offsets count from with --use-first-loadable-segment-as-base. */
struct conv_error *conv_first_segment_origin(const struct conv_image *image, uint64_t *link_addr);

uint32_t conv_text_origin_offset(const struct conv_text_origin *origin, uint64_t written);

#endif
