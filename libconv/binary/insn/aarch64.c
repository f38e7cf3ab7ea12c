/*
 * AArch64. Every word is one instruction, so only the encodings of branches need to be known.
 * capstone 4 rejects the authenticated ones, such as retaa and blraa, as well as ldadd and SVE.
 */
#include "binary/insn/decoders.h"

#include "base/cursor.h"

enum {
	WORD_SIZE = 4
};

static const uint32_t nop = 0xd503201f;
/* What linkers put between sections. Zero is also `udf #0`; lld's word is no instruction. */
static const uint32_t gnu_filler = 0;
static const uint32_t lld_filler = 0xd4d4d4d4;

static const struct encoding {
	uint32_t mask;
	uint32_t value;
	enum conv_insn_kind kind;
	/* The field that holds the signed distance to the target, in words. */
	uint8_t target_width;
	uint8_t target_shift;
} branches[] = {
	{ 0xfc000000, 0x14000000, CONV_INSN_DIRECT_JUMP, 26, 0 },      /* b */
	{ 0xfc000000, 0x94000000, CONV_INSN_CALL, 26, 0 },	       /* bl */
	{ 0xff000000, 0x54000000, CONV_INSN_CONDITIONAL_JUMP, 19, 5 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, CONV_INSN_CONDITIONAL_JUMP, 19, 5 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, CONV_INSN_CONDITIONAL_JUMP, 14, 5 }, /* tbz, tbnz */
	{ 0x7e000000, 0x74000000, CONV_INSN_CONDITIONAL_JUMP, 9, 5 },  /* cbeq and its kin */
	{ 0xfffffc1f, 0xd61f0000, CONV_INSN_INDIRECT_JUMP, 0, 0 },     /* br */
	{ 0xfffff81f, 0xd61f081f, CONV_INSN_INDIRECT_JUMP, 0, 0 },     /* braaz, brabz */
	{ 0xfffff800, 0xd71f0800, CONV_INSN_INDIRECT_JUMP, 0, 0 },     /* braa, brab */
	{ 0xfffffc1f, 0xd63f0000, CONV_INSN_CALL, 0, 0 },	       /* blr */
	{ 0xfffff81f, 0xd63f081f, CONV_INSN_CALL, 0, 0 },	       /* blraaz, blrabz */
	{ 0xfffff800, 0xd73f0800, CONV_INSN_CALL, 0, 0 },	       /* blraa, blrab */
	{ 0xfffffc1f, 0xd65f0000, CONV_INSN_RETURN, 0, 0 },	       /* ret */
	{ 0xfffffbe0, 0xd65f0be0, CONV_INSN_RETURN, 0, 0 },	       /* retaa, retaasppcr, ... */
	{ 0xffc0001f, 0x5500001f, CONV_INSN_RETURN, 0, 0 },	       /* retaasppc, retabsppc */
	{ 0xffdfffff, 0xd69f03e0, CONV_INSN_RETURN, 0, 0 },	       /* eret, drps */
	{ 0xfffffbff, 0xd69f0bff, CONV_INSN_RETURN, 0, 0 },	       /* eretaa, eretab */
};

static struct conv_insn decode_branch(const struct encoding *encoding, uint32_t word)
{
	struct conv_insn insn = { .kind = encoding->kind, .length = WORD_SIZE };
	if (encoding->target_width > 0) {
		int64_t span = INT64_C(1) << encoding->target_width;
		int64_t field = (word >> encoding->target_shift) % span;
		insn.has_target = true;
		insn.target_distance =
			(int32_t)(WORD_SIZE * (field < span / 2 ? field : field - span));
	}
	return insn;
}

struct conv_insn conv_insn_decode_aarch64(const uint8_t *bytes, size_t size)
{
	struct conv_cursor cursor = conv_cursor_over(bytes, size);
	uint32_t word = conv_cursor_u32(&cursor);
	if (cursor.overrun || word == lld_filler)
		return (struct conv_insn){ .kind = CONV_INSN_INVALID,
					   .length = (uint8_t)CONV_MIN(size, WORD_SIZE) };

	for (size_t i = 0; i < CONV_ARRAY_COUNT(branches); i++) {
		if ((word & branches[i].mask) == branches[i].value)
			return decode_branch(&branches[i], word);
	}
	return (struct conv_insn){
		.kind = CONV_INSN_PLAIN,
		.length = WORD_SIZE,
		.is_padding = word == nop || word == gnu_filler,
	};
}

/* Below these bits are registers and offsets. */
uint32_t conv_insn_operation_aarch64(const uint8_t *bytes, size_t size)
{
	struct conv_cursor cursor = conv_cursor_over(bytes, size);
	return conv_cursor_u32(&cursor) >> 22;
}
