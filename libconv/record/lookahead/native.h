/*
 * Has the processor carry out the less common instructions, which gives their exact results with no
 * description here of what any of them does. Each is wrapped in a stub that loads the general
 * registers it names, points its memory operand at our copy, and stores the registers again.
 */
#ifndef CONV_RECORD_LOOKAHEAD_NATIVE_H
#define CONV_RECORD_LOOKAHEAD_NATIVE_H

#include "record/lookahead/host.h"

enum {
	CONV_STUB_SIZE_MAX = 384,
	CONV_STUB_SLOTS = 65536,
};

/* An instruction that is safe to run once its registers are loaded. */
struct conv_native_insn {
	uint8_t bytes[CONV_INSN_SIZE_MAX];
	uint8_t length;
	/* For each register of the processor, the copy's that it stands for, or CONV_ZERO. */
	uint8_t registers[16];
};

/* Equal instructions share a stub, so few are written and the processor's caches hold them. */
struct conv_stubs {
	struct conv_host *host;
	uint64_t *registers; /* in the host's memory, so that stubs reach them */
	size_t size;
	size_t count;
	uint32_t slots[CONV_STUB_SLOTS];
};

void conv_stubs_clear(struct conv_stubs *stubs);
bool conv_stubs_have_room(const struct conv_stubs *stubs, size_t count);

/* Returns the stub's offset in the host's code. There must be room. */
uint32_t conv_stubs_add(struct conv_stubs *stubs, const struct conv_native_insn *insn);

#endif
