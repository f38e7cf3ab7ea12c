/* Another process's memory, copied a block at a time as it is used. Writes stay in the copy. */
#ifndef CONV_LOOKAHEAD_SHADOW_H
#define CONV_LOOKAHEAD_SHADOW_H

#include <sys/types.h>

#include "base/util.h"

enum {
	CONV_SHADOW_BLOCK_SIZE = 1024,
	CONV_SHADOW_BLOCKS = 255,
	CONV_SHADOW_SLOTS = 1024,
};

struct conv_shadow {
	pid_t tid;
	unsigned int block_count;
	uint64_t code_addr;		  /* of the block where the latest instruction lay */
	const uint8_t *code;		  /* or NULL */
	uint8_t slots[CONV_SHADOW_SLOTS]; /* a hash table of block indexes plus one */
	uint64_t block_numbers[CONV_SHADOW_BLOCKS];
	uint8_t blocks[CONV_SHADOW_BLOCKS][CONV_SHADOW_BLOCK_SIZE];
};

void conv_shadow_reset(struct conv_shadow *shadow, pid_t tid);

/* Each is false if the memory cannot be read, or if there is no room for more of it. */
bool conv_shadow_read(struct conv_shadow *shadow, uint64_t runtime_addr, void *bytes, size_t size);
bool conv_shadow_write(struct conv_shadow *shadow, uint64_t runtime_addr, const void *bytes,
		       size_t size);

/* Whether these few bytes lie at the address. Quick for one instruction after another. */
bool conv_shadow_holds_code(struct conv_shadow *shadow, uint64_t runtime_addr, const uint8_t *bytes,
			    size_t size);

/* Reads the process itself, not the copy. */
bool conv_read_process(pid_t tid, uint64_t runtime_addr, void *bytes, size_t size);

#endif
