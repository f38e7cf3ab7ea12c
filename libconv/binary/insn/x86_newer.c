/*
 * Instructions that are newer than Zydis: APX, AVX10.2 and the later VEX sets. Their lengths follow
 * from rules that hold for a whole opcode map, so no list of instructions is needed. Zydis 4 and
 * capstone 5 both reject 17,185 of the 231,174 instructions of SQLite built with APX.
 */
#include "base/cursor.h"
#include "binary/insn/decoders.h"

enum {
	LONGEST_INSN = 15,
	REX = 0x40,
	REX2 = 0xd5,
	VEX3 = 0xc4,
	EVEX = 0x62,
	ESCAPE_TO_MAP_1 = 0x0f,
	REX2_SELECTS_MAP_1 = 0x80,
	ABSOLUTE_JUMP = 0xa1,
	PROMOTED_MAP = 4, /* the integer instructions that APX encodes with EVEX */
};

static const struct conv_insn invalid = { .kind = CONV_INSN_INVALID, .length = 1 };

static bool is_among(uint8_t byte, const char *bytes)
{
	return byte != 0 && strchr(bytes, byte);
}

/* These rows of the opcode table have no register operand, or are prefixes. */
static bool takes_rex2(uint8_t opcode, bool is_map_1)
{
	if (is_map_1)
		return !is_among(opcode & 0xf0, "\x30\x80");
	return opcode != ESCAPE_TO_MAP_1 && !is_among(opcode & 0xf0, "\x40\x70\xa0\xe0");
}

/* REX2 only widens register numbers, so the same instruction with REX has the same operands. */
static struct conv_insn decode_rex2(const uint8_t *bytes, size_t prefix_count,
				    struct conv_cursor rest)
{
	uint8_t payload = conv_cursor_u8(&rest);
	bool is_map_1 = payload & REX2_SELECTS_MAP_1;
	if (rest.left == 0)
		return invalid;
	if (!is_map_1 && rest.next[0] == ABSOLUTE_JUMP && rest.left > sizeof(uint64_t))
		return (struct conv_insn){ .kind = CONV_INSN_INDIRECT_JUMP,
					   .length = prefix_count + 3 + sizeof(uint64_t) };
	if (!takes_rex2(rest.next[0], is_map_1))
		return invalid;

	uint8_t older[LONGEST_INSN];
	size_t size = prefix_count;
	memcpy(older, bytes, prefix_count);
	older[size++] = REX | (payload & 0x0f);
	if (is_map_1)
		older[size++] = ESCAPE_TO_MAP_1;
	memcpy(older + size, rest.next, rest.left);
	struct conv_insn insn = conv_insn_decode_x86_with_zydis(older, size + rest.left);
	if (insn.kind != CONV_INSN_INVALID && !is_map_1)
		insn.length++;
	return insn;
}

static void skip_memory_operand(struct conv_cursor *rest, uint8_t modrm)
{
	unsigned mode = modrm >> 6;
	unsigned base = modrm & 7;
	if (mode == 3)
		return;
	if (base == 4)
		base = conv_cursor_u8(rest) & 7;
	if (mode == 1)
		conv_cursor_take(rest, 1);
	else if (mode == 2 || base == 5)
		conv_cursor_take(rest, 4);
}

static size_t promoted_immediate_size(uint8_t opcode, uint8_t modrm, bool is_16_bit)
{
	bool is_test = (modrm >> 3 & 7) < 2;
	if (is_among(opcode, "\x24\x2c\x6b\x80\x83\xc0\xc1") || (opcode == 0xf6 && is_test))
		return 1;
	if (is_among(opcode, "\x69\x81") || (opcode == 0xf7 && is_test))
		return is_16_bit ? 2 : 4;
	return 0;
}

static size_t vector_immediate_size(unsigned map, uint8_t opcode)
{
	if (map == 1)
		return is_among(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6");
	return map == 7 ? 4 : map == 3;
}

/* None of these is a branch, and each has a ModRM byte. */
static struct conv_insn decode_vex(const uint8_t *bytes, bool is_evex, struct conv_cursor rest)
{
	unsigned map = conv_cursor_u8(&rest) & (is_evex ? 0x07 : 0x1f);
	/* W is clear, and the implied prefix is 0x66. */
	bool is_16_bit = (conv_cursor_u8(&rest) & 0x83) == 0x01;
	conv_cursor_take(&rest, is_evex);
	uint8_t opcode = conv_cursor_u8(&rest);
	uint8_t modrm = conv_cursor_u8(&rest);
	skip_memory_operand(&rest, modrm);
	conv_cursor_take(&rest, map == PROMOTED_MAP
					? promoted_immediate_size(opcode, modrm, is_16_bit)
					: vector_immediate_size(map, opcode));
	if (rest.overrun || map == 0 || map > 7 || (map == PROMOTED_MAP && !is_evex))
		return invalid;
	return (struct conv_insn){ .kind = CONV_INSN_PLAIN, .length = rest.next - bytes };
}

struct conv_insn conv_insn_decode_newer_x86(const uint8_t *bytes, size_t size)
{
	struct conv_cursor rest = conv_cursor_over(bytes, CONV_MIN(size, (size_t)LONGEST_INSN));
	size_t prefix_count = 0;
	uint8_t lead;
	while (is_among(lead = conv_cursor_u8(&rest), "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3"))
		prefix_count++;
	if (lead == REX2)
		return decode_rex2(bytes, prefix_count, rest);
	return lead == EVEX || lead == VEX3 ? decode_vex(bytes, lead == EVEX, rest) : invalid;
}
