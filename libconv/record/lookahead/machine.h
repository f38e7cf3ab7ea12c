/* The copy of a thread, shared by the parts that run its instructions. */
#ifndef CONV_RECORD_LOOKAHEAD_MACHINE_H
#define CONV_RECORD_LOOKAHEAD_MACHINE_H

#include "record/lookahead/blocks.h"

/* The arithmetic flags are kept as LAHF and SETO leave them in AX, which is quick both ways. */
enum conv_flag {
	CONV_OVERFLOW = 1 << 0,
	CONV_CARRY = 1 << 8,
	CONV_PARITY = 1 << 10,
	CONV_IS_ZERO = 1 << 14,
	CONV_SIGN = 1 << 15,
};

#define CONV_RESTORE_FLAGS "add $0x7f, %%al; sahf;"
#define CONV_CAPTURE_FLAGS "; lahf; seto %%al"

struct conv_lookahead {
	struct conv_host host;
	uint64_t registers[CONV_REGISTER_COUNT];
	uint64_t position;
	uint16_t flags;
	uint64_t other_flags; /* in their places in RFLAGS; they never reach the processor */
	uint64_t allowance;   /* what this burst may still spend on slow instructions */
	struct conv_vectors vectors;
	struct conv_shadow shadow;
	struct conv_blocks blocks;
};

CONV_INLINE uint64_t conv_low_bytes(uint64_t value, size_t width)
{
	return value & UINT64_MAX >> (64 - 8 * width);
}

CONV_INLINE uint64_t conv_sign_extend(uint64_t value, size_t width)
{
	return (uint64_t)((int64_t)(value << (64 - 8 * width)) >> (64 - 8 * width));
}

/* Only a write of 32 bits clears the rest of a register. */
CONV_INLINE void conv_set_register(uint64_t *place, uint64_t value, size_t width)
{
	uint64_t kept = width < 4 ? *place - conv_low_bytes(*place, width) : 0;
	*place = kept | conv_low_bytes(value, width);
}

/* The address of the memory operand, with `offset` in place of its scaled index. */
CONV_INLINE uint64_t conv_offset_address(const struct conv_lookahead *machine,
					 const struct conv_op *op, uint64_t offset)
{
	uint64_t sum = machine->registers[op->base] + offset + (uint64_t)op->displacement;
	if (__builtin_expect(op->traits & (CONV_SHORT_ADDRESS | CONV_IN_FS | CONV_IN_GS), 0)) {
		if (op->traits & CONV_SHORT_ADDRESS)
			sum = (uint32_t)sum;
		if (op->traits & (CONV_IN_FS | CONV_IN_GS))
			sum += machine->registers[op->traits & CONV_IN_FS ? CONV_FS_BASE
									  : CONV_GS_BASE];
	}
	return sum;
}

CONV_INLINE uint64_t conv_address(const struct conv_lookahead *machine, const struct conv_op *op)
{
	return conv_offset_address(machine, op, machine->registers[op->index] << op->scale);
}

/* Runs the stub of a native op on `operand`. False if it faults, as a division by zero does. */
CONV_INLINE bool conv_run_stub(struct conv_lookahead *machine, const struct conv_op *op,
			       const uint8_t *operand, uint16_t *flags)
{
	if (__builtin_expect(op->variant & ~machine->vectors.loaded, 0) &&
	    !conv_vectors_load(&machine->vectors, op->variant))
		return false;
	machine->registers[CONV_OPERAND] = (uintptr_t)operand;
	uint16_t ax = *flags;
	/* The compiler may keep values just below the stack pointer. */
	__asm__ volatile(CONV_RESTORE_FLAGS "lea -128(%%rsp), %%rsp; call *%1;"
					    "lea 128(%%rsp), %%rsp" CONV_CAPTURE_FLAGS
			 : "+a"(ax)
			 : "c"(machine->host.code + op->stub)
			 : "memory", "cc");
	*flags = ax;
	if (__builtin_expect(!machine->host.has_faulted, 1))
		return true;
	machine->host.has_faulted = false;
	return false;
}

#endif
