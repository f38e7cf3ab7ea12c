/* Other tools' counts of one binary: llvm-profgen's unsymbolized profile and AutoFDO's text. */
#ifndef CONV_EXPORT_TEXT_COUNTS_H
#define CONV_EXPORT_TEXT_COUNTS_H

#include "base/buffer.h"
#include "counts/set.h"
#include "image/image.h"
#include "input/stream.h"

struct conv_flow;

/* The link address that an unsymbolized profile counts from, with or without --use-offset. */
uint64_t conv_unsymbolized_origin(const struct conv_image *image, bool uses_offsets);

/* Appends an unsymbolized profile. Reorders the flow. */
struct conv_error *conv_unsymbolized_write(struct conv_flow *flow, uint64_t origin,
					   struct conv_buffer *text);

bool conv_text_counts_recognises(struct conv_cursor head);

/* Adds either format to the set, as counts of `image`. `origin` applies only to llvm-profgen's. */
struct conv_error *conv_text_counts_add(struct conv_stream *stream, const struct conv_image *image,
					uint64_t origin, struct conv_count_set *set);

#endif
