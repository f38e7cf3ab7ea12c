/* Machine code to instruction lengths, kinds and targets. */
#ifndef CONV_BINARY_INSN_INSN_H
#define CONV_BINARY_INSN_INSN_H

#include "base/machine.h"
#include "base/util.h"

enum conv_insn_kind {
	CONV_INSN_INVALID, /* bytes that are no known instruction */
	CONV_INSN_PLAIN,
	CONV_INSN_CONDITIONAL_JUMP,
	CONV_INSN_DIRECT_JUMP,
	CONV_INSN_INDIRECT_JUMP,
	CONV_INSN_CALL,
	CONV_INSN_RETURN,
};

/* Small, since every sampled function is held as a list of these. */
struct conv_insn {
	enum conv_insn_kind kind : 8;
	uint8_t length;		 /* never 0: for invalid bytes, how many to skip */
	bool is_padding;	 /* of a kind that fills the gaps between pieces of code */
	bool has_target;	 /* a jump or call whose target is in the instruction */
	int32_t target_distance; /* from the instruction's first byte */
};

/* Decodes the instruction that starts `bytes`. `size` is at least 1. */
struct conv_insn conv_insn_decode(enum conv_machine machine, const uint8_t *bytes, size_t size);

/*
 * Instructions that were decoded before, for one machine. Nearly half of those in optimized x86
 * code are found here. A zeroed memo is empty.
 */
struct conv_insn_memo {
	struct conv_remembered_insn {
		uint64_t bytes;
		struct conv_insn insn;
	} by_first_bytes[4096];
};

/* The same through a memo, which may be NULL. */
struct conv_insn conv_insn_recall(struct conv_insn_memo *memo, enum conv_machine machine,
				  const uint8_t *bytes, size_t size);

/*
 * A number for what the instruction does, with its small constants and without its registers. It is
 * 0 for one that merely moves a register or goes elsewhere, which says little about the source.
 */
uint32_t conv_insn_operation(enum conv_machine machine, const uint8_t *bytes, size_t size);

#endif
