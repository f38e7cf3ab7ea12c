#include "record/lookahead/native.h"

#include "base/table.h"

enum {
	PUSH = 0x50,
	POP = 0x58,
	STORE = 0x89,
	LOAD = 0x8b,
	RETURN = 0xc3,
};

void conv_stubs_clear(struct conv_stubs *stubs)
{
	stubs->size = 0;
	stubs->count = 0;
	memset(stubs->slots, 0, sizeof(stubs->slots));
}

bool conv_stubs_have_room(const struct conv_stubs *stubs, size_t count)
{
	return stubs->size + count * CONV_STUB_SIZE_MAX <= sizeof(stubs->host->code) &&
	       stubs->count + count <= CONV_STUB_SLOTS / 2;
}

static uint8_t *put_stack_move(uint8_t *code, uint8_t opcode, size_t number)
{
	if (number >= 8)
		*code++ = 0x41;
	*code++ = opcode | (number & 7);
	return code;
}

/* Moves between a register and `place`, which is addressed relative to the code. */
static uint8_t *put_move(uint8_t *code, uint8_t opcode, size_t number, const uint64_t *place)
{
	*code++ = number >= 8 ? 0x4c : 0x48;
	*code++ = opcode;
	*code++ = (uint8_t)((number & 7) << 3 | 5);
	int32_t distance = (int32_t)((const uint8_t *)place - (code + sizeof(distance)));
	memcpy(code, &distance, sizeof(distance));
	return code + sizeof(distance);
}

/* A stub changes the flags, and no general register of its caller. */
static uint8_t *put_stub(uint8_t *code, const struct conv_native_insn *insn, uint64_t *registers)
{
	for (size_t i = 0; i < sizeof(insn->registers); i++) {
		if (insn->registers[i] != CONV_ZERO)
			code = put_move(put_stack_move(code, PUSH, i), LOAD, i,
					&registers[insn->registers[i]]);
	}
	const uint8_t nop_with_length[] = { 0x0f, 0x1f, 0x40, insn->length };
	memcpy(code, nop_with_length, sizeof(nop_with_length));
	code += sizeof(nop_with_length);
	memcpy(code, insn->bytes, insn->length);
	code += insn->length;
	for (size_t i = sizeof(insn->registers); i-- > 0;) {
		if (insn->registers[i] < CONV_ZERO)
			code = put_move(code, STORE, i, &registers[insn->registers[i]]);
		if (insn->registers[i] != CONV_ZERO)
			code = put_stack_move(code, POP, i);
	}
	*code++ = RETURN;
	return code;
}

static uint64_t hash_of(const struct conv_native_insn *insn)
{
	uint64_t words[2];
	memcpy(words, insn, sizeof(words));
	return conv_hash_integer(conv_hash_integer(words[0]) ^ words[1]);
}

/* Each stub follows the description that it was made from. */
uint32_t conv_stubs_add(struct conv_stubs *stubs, const struct conv_native_insn *insn)
{
	uint8_t *code = stubs->host->code;
	size_t slot = hash_of(insn) % CONV_STUB_SLOTS;
	for (; stubs->slots[slot]; slot = (slot + 1) % CONV_STUB_SLOTS) {
		if (memcmp(code + stubs->slots[slot] - sizeof(*insn), insn, sizeof(*insn)) == 0)
			return stubs->slots[slot];
	}
	memcpy(code + stubs->size, insn, sizeof(*insn));
	uint32_t offset = (uint32_t)(stubs->size + sizeof(*insn));
	stubs->size = (size_t)(put_stub(code + offset, insn, stubs->registers) - code);
	stubs->count++;
	stubs->slots[slot] = offset;
	return offset;
}
