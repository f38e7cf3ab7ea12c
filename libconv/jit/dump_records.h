/* The records of a jitdump file that place code, in either byte order. */
#ifndef CONV_JIT_DUMP_RECORDS_H
#define CONV_JIT_DUMP_RECORDS_H

#include "jit/file.h"
#include "jit/overlay.h"

struct conv_jit_record {
	uint64_t offset;
	uint64_t time;
	uint64_t code_index; /* ties a move to its load */
	bool is_move;
	struct conv_jit_region region; /* a move has no name */
};

/* Copy one to read the same records again. */
struct conv_jit_records {
	struct conv_jit_file *file;
	const struct conv_log *log; /* NULL to repeat no warning */
	uint64_t offset;
	bool is_swapped;
	bool counts_cycles; /* its times are the processor's own counter */
	bool has_warned;
};

/* Reads the header. Warns and gives false if this is no jitdump file. */
bool conv_jit_records_start(struct conv_jit_records *records, struct conv_jit_file *file);

/* False at the end, or where damage hides the next record. */
bool conv_jit_records_next(struct conv_jit_records *records, struct conv_jit_record *record);

#endif
