/*
 * The syntax of other tools' counts. A block is lists of lines, each after its number of lines:
 * ranges and branches from llvm-profgen, with addresses between them from AutoFDO. simpleperf
 * writes one of AutoFDO's blocks for each binary, and names it in comments below.
 */
#ifndef CONV_COUNT_TEXT_BLOCKS_H
#define CONV_COUNT_TEXT_BLOCKS_H

#include "base/build_id.h"
#include "base/strings.h"
#include "input/stream.h"

enum conv_text_entry_kind {
	CONV_TEXT_RANGE,
	CONV_TEXT_ADDRESS,
	CONV_TEXT_BRANCH,
};

struct conv_text_entry {
	enum conv_text_entry_kind kind;
	uint64_t first;
	uint64_t second; /* an address has it twice */
	uint64_t count;	 /* never 0 */
};

struct conv_text_block {
	uint64_t line_number; /* of its start */
	bool is_autofdo;
	const char *path; /* NULL if nothing names its binary, when it is the only block */
	struct conv_build_id build_id;
	CONV_VECTOR(struct conv_text_entry) entries;
};

/* Zeroed, it is empty. */
struct conv_text_blocks {
	CONV_VECTOR(struct conv_text_block) all;
	struct conv_strings paths;
};

void conv_text_blocks_deinit(struct conv_text_blocks *blocks);

bool conv_text_counts_recognises(struct conv_cursor head);

/* Gives at least one block. */
struct conv_error *conv_text_blocks_read(struct conv_stream *stream,
					 struct conv_text_blocks *blocks);

#endif
