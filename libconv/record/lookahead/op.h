/* The decoded form of an x86-64 instruction, and the registers that it works on. */
#ifndef CONV_RECORD_LOOKAHEAD_OP_H
#define CONV_RECORD_LOOKAHEAD_OP_H

#include "base/util.h"

enum {
	CONV_INSN_SIZE_MAX = 15,
	CONV_PAGE_SIZE = 4096,
};

/* As instructions number them, then some that only ops have. */
enum conv_register {
	CONV_RAX = 0,
	CONV_RCX = 1,
	CONV_RDX = 2,
	CONV_RBX = 3,
	CONV_RSP = 4,
	CONV_RBP = 5,
	CONV_RSI = 6,
	CONV_RDI = 7,
	CONV_R11 = 11,
	CONV_ZERO = 16,
	CONV_BLOCK_START, /* stands in for the instruction pointer */
	CONV_FS_BASE,
	CONV_GS_BASE,
	CONV_OPERAND, /* points at our copy of a memory operand */
	CONV_REGISTER_COUNT,
};

/* The first eight are as opcodes number them. */
enum conv_operation {
	CONV_ADD,
	CONV_OR,
	CONV_ADC,
	CONV_SBB,
	CONV_AND,
	CONV_SUB,
	CONV_XOR,
	CONV_CMP,
	CONV_TEST,
	CONV_MOV,
	CONV_INC,
	CONV_DEC,
	CONV_SHL,
	CONV_SHR,
	CONV_SAR,
	CONV_OPERATION_COUNT,
};

enum conv_form {
	CONV_IN_REGISTERS,
	CONV_FROM_MEMORY,
	CONV_TO_MEMORY,
};

/* Each operation has a kind for each form and for each width of 1, 2, 4 or 8 bytes. */
#define CONV_OP_ARITHMETIC(operation, form, width) \
	(((operation) * 3 + (form)) * 4 + __builtin_ctz(width))

enum conv_op_kind {
	CONV_OP_NOTHING = CONV_OPERATION_COUNT * 3 * 4,
	CONV_OP_MOVE_WIDE, /* the displacement is the upper half of the immediate */
	CONV_OP_LOAD_ADDRESS,
	CONV_OP_ZERO_EXTEND_1,
	CONV_OP_ZERO_EXTEND_2,
	CONV_OP_SIGN_EXTEND_1,
	CONV_OP_SIGN_EXTEND_2,
	CONV_OP_SIGN_EXTEND_4,
	CONV_OP_MOVE_IF,
	CONV_OP_SET_IF,
	CONV_OP_PUSH,
	CONV_OP_POP,
	CONV_OP_LEAVE,
	CONV_OP_NATIVE,
	/* See rare.h. */
	CONV_OP_STRING,
	CONV_OP_GATHER,
	CONV_OP_SCATTER,
	CONV_OP_TEST_BIT,
	CONV_OP_MOVE_ABSOLUTE,
	CONV_OP_TRANSLATE,
	CONV_OP_POP_TO_MEMORY,
	CONV_OP_PUSH_FLAGS,
	CONV_OP_POP_FLAGS,
	CONV_OP_SET_DIRECTION,
	CONV_OP_ENTER,
	CONV_OP_PAUSE,
	CONV_OP_IDENTIFY,
	CONV_OP_MOVE_STATE,
	/* These end a block. */
	CONV_OP_GO_ON, /* no instruction: the block was cut short */
	CONV_OP_JUMP,
	CONV_OP_JUMP_IF,
	CONV_OP_JUMP_INDIRECT,
	CONV_OP_LOOP,
	CONV_OP_CALL,
	CONV_OP_CALL_INDIRECT,
	CONV_OP_RETURN,
	CONV_OP_SYSCALL,
	CONV_OP_UNKNOWN,
};

enum conv_op_trait {
	CONV_HAS_MEMORY = 1 << 0,
	CONV_IN_FS = 1 << 1,
	CONV_IN_GS = 1 << 2,
	CONV_SHORT_ADDRESS = 1 << 3,
	CONV_NARROW = 1 << 4, /* the result has 32 bits, where the kind does not give the width */
	CONV_WRITES = 1 << 5,
	CONV_MASKED = 1 << 6, /* it may leave part of its memory operand untouched */
};

/*
 * The target is a register, or memory at `base + (index << scale) + displacement`. The source is
 * that memory, or a register plus the immediate. Four ops fill a cache line.
 */
struct conv_op {
	uint8_t kind;
	uint8_t traits;
	uint8_t length : 4;
	uint8_t scale : 4;
	uint8_t base;
	uint8_t index;
	uint8_t variant; /* the opcode, which holds any condition; of a native op, its units */
	union {
		struct {
			uint8_t target;
			uint8_t source;
		};
		uint16_t memory_size; /* of a native op */
	};
	int32_t displacement;
	union {
		int32_t immediate;
		uint32_t stub; /* of a native op */
		struct {
			uint8_t width;
			uint8_t index_width;
			uint8_t count;
			bool has_mask_register;
		} items;
		struct {
			uint8_t width;
			uint8_t repeat_prefix;
		} string;
	};
};

enum {
	CONV_REPEAT_WHILE_UNEQUAL = 0xf2,
	CONV_REPEAT = 0xf3,
};

#endif
