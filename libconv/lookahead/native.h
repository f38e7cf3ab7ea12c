/*
 * Has the processor carry out single instructions of another thread on a copy of its registers.
 * That gives their exact results, with no description here of what any of them does.
 */
#ifndef CONV_LOOKAHEAD_NATIVE_H
#define CONV_LOOKAHEAD_NATIVE_H

#include <signal.h>

#include "base/error.h"
#include "lookahead/plan.h"

enum {
	CONV_NATIVE_SLOTS = 65536,
	CONV_VECTOR_STATE_SIZE = 4096, /* enough for XSAVE's layout up to AVX-512 */
	CONV_FAULT_KINDS = 4,
};

/* The assembly in native.c knows this layout. */
struct conv_cpu {
	uint64_t registers[CONV_REGISTER_COUNT];
	uint64_t flags;
	_Alignas(64) uint8_t vector_state[CONV_VECTOR_STATE_SIZE];
};

/* There can be one at a time. A zeroed one has not been set up. */
struct conv_native {
	struct conv_cpu *cpu;
	uint8_t *operand; /* where an instruction finds its memory operand */

	uint8_t *area;
	uint32_t components; /* of the vector state, that this processor has */
	stack_t earlier_stack;
	struct sigaction earlier_actions[CONV_FAULT_KINDS];
};

struct conv_error *conv_native_init(struct conv_native *native);
void conv_native_deinit(struct conv_native *native);

/* Puts the instruction of a CONV_ACT_COMPUTE plan in a slot. */
void conv_native_prepare(struct conv_native *native, size_t slot, const struct conv_plan *plan);

/* False if the instruction faults, as a division by zero does. */
bool conv_native_run(struct conv_native *native, size_t slot, enum conv_unit unit);

#endif
