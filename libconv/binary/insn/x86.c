/*
 * x86-64, through Zydis. capstone is not used because it fails on code that users build, and a
 * sweep loses its place at the first failure. Of 252,117 instructions of SQLite built for Sapphire
 * Rapids, capstone 4 rejects 987, capstone 5 rejects 82 and Zydis none. Zydis is also three times
 * as fast.
 */
#include "binary/insn/decoders.h"

#include <Zydis/Zydis.h>

enum {
	LOCK_PREFIX = 0xf0,
	/* Encodings of a memory operand's base. */
	BASE_IN_SIB = 4,
	BASE_RSP = 4,
	BASE_RBP_OR_RIP = 5,
};

static enum conv_insn_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP)
		return decoded->raw.imm[0].is_relative ? CONV_INSN_DIRECT_JUMP
						       : CONV_INSN_INDIRECT_JUMP;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return CONV_INSN_CALL;
	case ZYDIS_CATEGORY_RET:
		return CONV_INSN_RETURN;
	case ZYDIS_CATEGORY_COND_BR:
		return CONV_INSN_CONDITIONAL_JUMP;
	default:
		return CONV_INSN_PLAIN;
	}
}

static inline bool decode(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	/* This leaves out what the operands mean, which no caller asks. */
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, decoded));
}

struct conv_insn conv_insn_decode_x86_with_zydis(const uint8_t *bytes, size_t size)
{
	ZydisDecodedInstruction decoded;
	if (!decode(bytes, size, &decoded))
		return (struct conv_insn){ .kind = CONV_INSN_INVALID, .length = 1 };

	struct conv_insn insn = { .kind = kind_of(&decoded), .length = decoded.length };
	insn.is_padding =
		decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
	insn.has_target = decoded.raw.imm[0].is_relative;
	if (insn.has_target)
		insn.target_distance = (int32_t)(decoded.length + decoded.raw.imm[0].value.s);
	return insn;
}

struct conv_insn conv_insn_decode_x86_64(const uint8_t *bytes, size_t size)
{
	/*
	 * Some code jumps over the prefix when it has one thread, so LLVM too lets it stand alone.
	 */
	if (bytes[0] == LOCK_PREFIX)
		return (struct conv_insn){ .kind = CONV_INSN_PLAIN, .length = 1 };
	struct conv_insn insn = conv_insn_decode_x86_with_zydis(bytes, size);
	return insn.kind == CONV_INSN_INVALID ? conv_insn_decode_newer_x86(bytes, size) : insn;
}

/* A larger number may be an address, which is another in each build. */
static uint32_t small_constant(int64_t value)
{
	return value >= INT16_MIN && value <= UINT16_MAX ? (uint32_t)value : 0;
}

/* That of a member. Places on the stack and in the binary say nothing. */
static uint32_t telling_displacement(const ZydisDecodedInstruction *decoded)
{
	uint8_t base = decoded->raw.modrm.rm == BASE_IN_SIB ? decoded->raw.sib.base
							    : decoded->raw.modrm.rm;
	bool is_extended = decoded->raw.rex.B && decoded->raw.modrm.mod != 0;
	if ((base == BASE_RSP || base == BASE_RBP_OR_RIP) && !is_extended)
		return 0;
	return small_constant(decoded->raw.disp.value);
}

uint32_t conv_insn_operation_x86_64(const uint8_t *bytes, size_t size)
{
	ZydisDecodedInstruction decoded;
	if (!decode(bytes, size, &decoded))
		return 0;
	uint32_t constants =
		small_constant(decoded.raw.imm[0].value.s) * 509 + telling_displacement(&decoded);
	bool only_moves = decoded.mnemonic == ZYDIS_MNEMONIC_MOV ||
			  decoded.mnemonic == ZYDIS_MNEMONIC_PUSH ||
			  decoded.mnemonic == ZYDIS_MNEMONIC_POP;
	return only_moves && constants == 0 ? 0 : constants * 2039 + decoded.mnemonic;
}
