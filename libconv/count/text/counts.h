/* Other tools' counts: llvm-profgen's unsymbolized profile and AutoFDO's text. */
#ifndef CONV_COUNT_TEXT_COUNTS_H
#define CONV_COUNT_TEXT_COUNTS_H

#include "binary/resolver.h"
#include "count/text/blocks.h"

struct conv_text_counts_options {
	/* A block that names no binary is taken to be of the only named one. */
	struct conv_resolver *resolver;
	bool is_for_later; /* the set is kept, and any module may be emitted */
	bool uses_offsets; /* llvm-profgen's --use-offset */
	const struct conv_log *log;
};

/* Adds a module for each block of either format. */
struct conv_error *conv_text_counts_add(struct conv_stream *stream,
					const struct conv_text_counts_options *options,
					struct conv_count_set *set);

#endif
