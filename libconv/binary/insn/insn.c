#include "base/cursor.h"
#include "base/table.h"
#include "binary/insn/decoders.h"

static struct conv_insn (*const decoders[])(const uint8_t *bytes, size_t size) = {
	[CONV_MACHINE_X86_64] = conv_insn_decode_x86_64,
	[CONV_MACHINE_AARCH64] = conv_insn_decode_aarch64,
};

struct conv_insn conv_insn_decode(enum conv_machine machine, const uint8_t *bytes, size_t size)
{
	return decoders[machine](bytes, size);
}

struct conv_insn conv_insn_recall(struct conv_insn_memo *memo, enum conv_machine machine,
				  const uint8_t *bytes, size_t size)
{
	struct conv_cursor cursor = conv_cursor_over(bytes, size);
	uint64_t word = conv_cursor_u64(&cursor);
	if (!memo || cursor.overrun)
		return conv_insn_decode(machine, bytes, size);
	size_t slot = conv_hash_integer(word & 0xffffff) % CONV_ARRAY_COUNT(memo->by_first_bytes);
	struct conv_remembered_insn *known = &memo->by_first_bytes[slot];
	if (known->insn.length > 0 && (known->bytes ^ word) << (64 - 8 * known->insn.length) == 0)
		return known->insn;
	struct conv_insn insn = conv_insn_decode(machine, bytes, size);
	if (insn.kind != CONV_INSN_INVALID && insn.length <= sizeof(word))
		*known = (struct conv_remembered_insn){ word, insn };
	return insn;
}

static uint32_t (*const operations[])(const uint8_t *bytes, size_t size) = {
	[CONV_MACHINE_X86_64] = conv_insn_operation_x86_64,
	[CONV_MACHINE_AARCH64] = conv_insn_operation_aarch64,
};

uint32_t conv_insn_operation(enum conv_machine machine, const uint8_t *bytes, size_t size)
{
	struct conv_insn insn = conv_insn_decode(machine, bytes, size);
	if (insn.is_padding || insn.kind == CONV_INSN_DIRECT_JUMP)
		return 0;
	/* Which condition a jump tests depends on the order of the blocks. */
	return insn.kind == CONV_INSN_PLAIN ? operations[machine](bytes, size) << 3 : insn.kind;
}
