/* What unwinding has to know of a binary's instructions. Several threads may ask at once. */
#ifndef CONV_BINARY_CODE_DISASSEMBLER_H
#define CONV_BINARY_CODE_DISASSEMBLER_H

#include <pthread.h>

#include "binary/code/code.h"

/* All is zero where no instruction starts. */
struct conv_insn_facts {
	bool is_insn;
	bool is_call;
	bool is_return;
	bool lacks_frame;	/* in a prologue or epilogue, where frame pointers mislead */
	uint8_t call_length;	/* of the instruction before, if that is a call */
	uint8_t thunk_branches; /* that the thunk which starts here takes; 0 if none does */
};

struct conv_disassembler {
	pthread_mutex_t lock;
	struct conv_code_map *code; /* nothing else may use it or its debug info meanwhile */
};

struct conv_error *conv_disassembler_describe(struct conv_disassembler *disassembler,
					      uint32_t offset, struct conv_insn_facts *ret);

/* Whether the code can run from the one instruction to the other without a taken branch. */
struct conv_error *conv_disassembler_is_straight(struct conv_disassembler *disassembler,
						 uint32_t first, uint32_t last, bool *ret);

/* What conv_contexts.code_id is for contexts that were found with this image. */
uint32_t conv_image_code_id(const struct conv_image *image);

#endif
