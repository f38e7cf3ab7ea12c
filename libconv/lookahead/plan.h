/* How to carry out one x86-64 instruction on a copy of a thread. */
#ifndef CONV_LOOKAHEAD_PLAN_H
#define CONV_LOOKAHEAD_PLAN_H

#include "base/util.h"

enum {
	CONV_INSN_SIZE_MAX = 15,
	CONV_OPERAND_SIZE_MAX = 64,
};

/* As instructions number them. */
enum conv_register {
	CONV_RAX = 0,
	CONV_RCX = 1,
	CONV_RSP = 4,
	CONV_RBP = 5,
	CONV_RSI = 6,
	CONV_RDI = 7,
	CONV_REGISTER_COUNT = 16,
	CONV_NO_REGISTER = 0xff,
};

enum conv_action {
	CONV_ACT_BLOCK,
	CONV_ACT_NOTHING,
	/* Works only on registers and one memory operand, so the processor itself can do it. */
	CONV_ACT_COMPUTE,
	CONV_ACT_LOAD_ADDRESS,
	CONV_ACT_PUSH,
	CONV_ACT_POP,
	CONV_ACT_LEAVE,
	CONV_ACT_COPY_STRING,
	CONV_ACT_FILL_STRING,
	CONV_ACT_JUMP,
	CONV_ACT_JUMP_IF,
	CONV_ACT_JUMP_IF_RCX_ZERO,
	CONV_ACT_CALL,
	CONV_ACT_RETURN,
};

/* The registers beyond the general ones that a computation uses. */
enum conv_unit {
	CONV_UNIT_NONE,
	CONV_UNIT_SSE,
	CONV_UNIT_AVX,
	CONV_UNIT_X87,
};

enum conv_segment {
	CONV_SEGMENT_FLAT,
	CONV_SEGMENT_FS,
	CONV_SEGMENT_GS,
};

/* Stands for `constant + base + index * scale`: a value, or with a size the address of one. */
struct conv_operand {
	uint64_t constant;
	uint8_t base;
	uint8_t index;
	uint8_t scale;
	uint8_t segment;
	uint8_t size; /* of the memory; 0 if it is none */
	bool is_written;
	bool wraps_at_32_bits;
};

struct conv_plan {
	uint64_t runtime_addr;
	struct conv_operand operand;
	uint8_t bytes[CONV_INSN_SIZE_MAX];
	uint8_t length;
	uint8_t action;
	uint8_t unit;
	uint8_t condition; /* of a jump, as its opcode has it */
	uint8_t target;	   /* the register that is loaded */
	uint8_t width;	   /* in bytes, of that register or of a string's items */
	bool repeats;
	/* For re-encoding a memory operand: */
	uint8_t prefix_count;
	uint8_t modrm_offset;
	uint8_t immediate_offset;
};

/* `size` bytes of code lie at the address. */
struct conv_plan conv_plan_insn(uint64_t runtime_addr, const uint8_t *code, size_t size);

#endif
