#include "record/lookahead/decode.h"

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

struct decoder {
	const uint8_t *next;
	struct conv_op *op;
	uint8_t rex;
	uint8_t repeat_prefix;
	uint8_t width;
	/* From the ModRM byte: */
	uint8_t extension;
	uint8_t reg;
	uint8_t rm; /* CONV_ZERO if it names memory */
};

static int32_t read_signed(struct decoder *decoder, size_t size)
{
	uint32_t bits;
	memcpy(&bits, decoder->next, sizeof(bits));
	decoder->next += size;
	size_t excess = 32 - 8 * CONV_MIN(size, sizeof(bits));
	return (int32_t)(bits << excess) >> excess;
}

static void read_immediate(struct decoder *decoder, size_t width)
{
	decoder->op->immediate = read_signed(decoder, CONV_MIN(width, sizeof(int32_t)));
}

static bool note_prefix(struct decoder *decoder, uint8_t byte)
{
	struct conv_op *op = decoder->op;
	switch (byte) {
	case 0x64:
	case 0x65:
		op->traits &= ~(CONV_IN_FS | CONV_IN_GS);
		op->traits |= byte == 0x64 ? CONV_IN_FS : CONV_IN_GS;
		return true;
	case 0x66:
		decoder->width = 2;
		return true;
	case 0x67:
		op->traits |= CONV_SHORT_ADDRESS;
		return true;
	case CONV_REPEAT_WHILE_UNEQUAL:
	case CONV_REPEAT:
		decoder->repeat_prefix = byte;
		return true;
	default:
		/* The flat segments, and lock: no other thread sees the copy. */
		return (byte & 0xe7) == 0x26 || byte == 0xf0;
	}
}

static uint8_t extended(const struct decoder *decoder, uint8_t field, uint8_t rex_bit)
{
	return (field & 7) | (decoder->rex & rex_bit ? 8 : 0);
}

static void read_modrm(struct decoder *decoder)
{
	struct conv_op *op = decoder->op;
	uint8_t modrm = *decoder->next++;
	uint8_t mode = modrm >> 6;
	decoder->extension = modrm >> 3 & 7;
	decoder->reg = extended(decoder, modrm >> 3, REX_R);
	decoder->rm = mode == 3 ? extended(decoder, modrm, REX_B) : CONV_ZERO;
	if (mode == 3)
		return;
	op->traits |= CONV_HAS_MEMORY;
	bool has_sib = (modrm & 7) == CONV_RSP;
	uint8_t base_field = has_sib ? *decoder->next++ : modrm;
	if (has_sib) {
		uint8_t index = extended(decoder, base_field >> 3, REX_X);
		op->index = index == CONV_RSP ? CONV_ZERO : index;
		op->scale = base_field >> 6;
	}
	op->base = extended(decoder, base_field, REX_B);
	if (mode == 0 && (base_field & 7) == CONV_RBP) {
		op->base = has_sib ? CONV_ZERO : CONV_BLOCK_START;
		mode = 2;
	}
	if (mode != 0)
		op->displacement = read_signed(decoder, mode == 1 ? 1 : 4);
}

/* AH, CH, DH and BH are left to the processor. */
static bool is_high_byte(const struct decoder *decoder, uint8_t number)
{
	return !decoder->rex && number >= 4 && number < 8;
}

static bool arithmetic(struct decoder *decoder, enum conv_operation operation, uint8_t target,
		       uint8_t source)
{
	struct conv_op *op = decoder->op;
	enum conv_form form = CONV_IN_REGISTERS;
	if (op->traits & CONV_HAS_MEMORY)
		form = target == CONV_ZERO ? CONV_TO_MEMORY : CONV_FROM_MEMORY;
	op->kind = (uint8_t)CONV_OP_ARITHMETIC(operation, form, decoder->width);
	op->target = target;
	op->source = source;
	return decoder->width > 1 ||
	       !(is_high_byte(decoder, target) || is_high_byte(decoder, source));
}

/* In most rows of opcodes, the even ones work on bytes. */
static void read_sized_modrm(struct decoder *decoder, uint8_t opcode)
{
	if (!(opcode & 1))
		decoder->width = 1;
	read_modrm(decoder);
}

static bool with_two_operands(struct decoder *decoder, enum conv_operation operation,
			      uint8_t opcode)
{
	read_sized_modrm(decoder, opcode);
	return opcode & 2 ? arithmetic(decoder, operation, decoder->reg, decoder->rm)
			  : arithmetic(decoder, operation, decoder->rm, decoder->reg);
}

static bool with_immediate(struct decoder *decoder, enum conv_operation operation, uint8_t target)
{
	read_immediate(decoder, decoder->width);
	return arithmetic(decoder, operation, target, CONV_ZERO);
}

static bool with_accumulator(struct decoder *decoder, enum conv_operation operation, uint8_t opcode)
{
	if (!(opcode & 1))
		decoder->width = 1;
	return with_immediate(decoder, operation, CONV_RAX);
}

static bool shift(struct decoder *decoder, uint8_t opcode)
{
	read_sized_modrm(decoder, opcode);
	bool counts_in_register = opcode >= 0xd2;
	if (!counts_in_register)
		decoder->op->immediate = opcode >= 0xd0 ? 1 : read_signed(decoder, 1);
	static const uint8_t operations[] = { CONV_SHL, CONV_SHR, CONV_SHL, CONV_SAR };
	return decoder->extension >= 4 &&
	       arithmetic(decoder, operations[decoder->extension - 4], decoder->rm,
			  counts_in_register ? CONV_RCX : CONV_ZERO);
}

/* For the kinds that have no 16-bit form. */
static bool wide(struct decoder *decoder, enum conv_op_kind kind, uint8_t target, uint8_t source)
{
	struct conv_op *op = decoder->op;
	op->kind = kind;
	op->target = target;
	op->source = source;
	if (decoder->width == 4)
		op->traits |= CONV_NARROW;
	return decoder->width >= 4;
}

static bool into_register(struct decoder *decoder, enum conv_op_kind kind)
{
	read_modrm(decoder);
	return wide(decoder, kind, decoder->reg, decoder->rm);
}

static bool plain(struct decoder *decoder, enum conv_op_kind kind)
{
	return wide(decoder, kind, CONV_ZERO, CONV_ZERO);
}

static bool with_constant(struct decoder *decoder, enum conv_op_kind kind, size_t size)
{
	read_immediate(decoder, size);
	return plain(decoder, kind);
}

static bool move_constant(struct decoder *decoder, uint8_t target)
{
	if (decoder->width < 8)
		return with_immediate(decoder, CONV_MOV, target);
	read_immediate(decoder, 4);
	decoder->op->displacement = read_signed(decoder, 4);
	return wide(decoder, CONV_OP_MOVE_WIDE, target, CONV_ZERO);
}

static bool decode_last_group(struct decoder *decoder, uint8_t opcode)
{
	read_sized_modrm(decoder, opcode);
	switch (decoder->extension) {
	case 0:
		return arithmetic(decoder, CONV_INC, decoder->rm, CONV_ZERO);
	case 1:
		return arithmetic(decoder, CONV_DEC, decoder->rm, CONV_ZERO);
	case 2:
		return wide(decoder, CONV_OP_CALL_INDIRECT, CONV_ZERO, decoder->rm);
	case 4:
		return wide(decoder, CONV_OP_JUMP_INDIRECT, CONV_ZERO, decoder->rm);
	case 6:
		return wide(decoder, CONV_OP_PUSH, CONV_ZERO, decoder->rm);
	default:
		return false;
	}
}

static bool decode_escaped(struct decoder *decoder)
{
	struct conv_op *op = decoder->op;
	uint8_t opcode = op->variant = *decoder->next++;
	switch (opcode) {
	case 0x0d:
	case 0x18 ... 0x1f: /* prefetches, endbr, and rdssp as it is without a shadow stack */
		read_modrm(decoder);
		op->kind = CONV_OP_NOTHING;
		return true;
	case 0x40 ... 0x4f:
		return into_register(decoder, CONV_OP_MOVE_IF);
	case 0x80 ... 0x8f:
		return with_constant(decoder, CONV_OP_JUMP_IF, 4);
	case 0x90 ... 0x9f:
		read_modrm(decoder);
		return wide(decoder, CONV_OP_SET_IF, decoder->rm, CONV_ZERO) &&
		       !is_high_byte(decoder, decoder->rm);
	case 0xb6:
	case 0xbe:
		return into_register(decoder, opcode == 0xb6 ? CONV_OP_ZERO_EXTEND_1
							     : CONV_OP_SIGN_EXTEND_1) &&
		       !is_high_byte(decoder, decoder->rm);
	case 0xb7:
		return into_register(decoder, CONV_OP_ZERO_EXTEND_2);
	case 0xbf:
		return into_register(decoder, CONV_OP_SIGN_EXTEND_2);
	default:
		return false;
	}
}

static bool decode_opcode(struct decoder *decoder)
{
	struct conv_op *op = decoder->op;
	uint8_t opcode = op->variant = *decoder->next++;
	if (opcode < 0x40 && (opcode & 7) < 6)
		return opcode & 4 ? with_accumulator(decoder, opcode >> 3, opcode)
				  : with_two_operands(decoder, opcode >> 3, opcode);
	uint8_t named = extended(decoder, opcode, REX_B);
	switch (opcode) {
	case 0x0f:
		return decode_escaped(decoder);
	case 0x50 ... 0x57:
		return wide(decoder, CONV_OP_PUSH, CONV_ZERO, named);
	case 0x58 ... 0x5f:
		return wide(decoder, CONV_OP_POP, named, CONV_ZERO);
	case 0x63:
		return into_register(decoder, CONV_OP_SIGN_EXTEND_4);
	case 0x68:
	case 0x6a:
		return with_constant(decoder, CONV_OP_PUSH, opcode == 0x68 ? 4 : 1);
	case 0x70 ... 0x7f:
		return with_constant(decoder, CONV_OP_JUMP_IF, 1);
	case 0x80:
	case 0x81:
	case 0x83:
		read_sized_modrm(decoder, opcode);
		read_immediate(decoder, opcode == 0x81 ? decoder->width : 1);
		return arithmetic(decoder, decoder->extension, decoder->rm, CONV_ZERO);
	case 0x84:
	case 0x85:
		return with_two_operands(decoder, CONV_TEST, opcode);
	case 0x88 ... 0x8b:
		return with_two_operands(decoder, CONV_MOV, opcode);
	case 0x8d:
		if (!into_register(decoder, CONV_OP_LOAD_ADDRESS))
			return false;
		op->traits &= ~(CONV_IN_FS | CONV_IN_GS);
		return op->traits & CONV_HAS_MEMORY;
	case 0x8f:
		read_modrm(decoder);
		return decoder->extension == 0 &&
		       wide(decoder, decoder->rm == CONV_ZERO ? CONV_OP_POP_TO_MEMORY : CONV_OP_POP,
			    decoder->rm, CONV_ZERO);
	case 0x90:
		op->kind = decoder->repeat_prefix == CONV_REPEAT ? CONV_OP_PAUSE : CONV_OP_NOTHING;
		return named == CONV_RAX;
	case 0x9c:
		return plain(decoder, CONV_OP_PUSH_FLAGS);
	case 0x9d:
		return plain(decoder, CONV_OP_POP_FLAGS);
	case 0xa0 ... 0xa3:
		op->kind = CONV_OP_MOVE_ABSOLUTE;
		op->source = opcode & 1 ? decoder->width : 1;
		read_immediate(decoder, 4);
		if (!(op->traits & CONV_SHORT_ADDRESS))
			op->displacement = read_signed(decoder, 4);
		return true;
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
		op->kind = CONV_OP_STRING;
		op->string.width = opcode & 1 ? decoder->width : 1;
		op->string.repeat_prefix = decoder->repeat_prefix;
		return op->traits == 0;
	case 0xa8:
	case 0xa9:
		return with_accumulator(decoder, CONV_TEST, opcode);
	case 0xb0 ... 0xb7:
		decoder->width = 1;
		return move_constant(decoder, named);
	case 0xb8 ... 0xbf:
		return move_constant(decoder, named);
	case 0xc0:
	case 0xc1:
	case 0xd0 ... 0xd3:
		return shift(decoder, opcode);
	case 0xc2:
		op->immediate = (uint16_t)read_signed(decoder, 2);
		return plain(decoder, CONV_OP_RETURN);
	case 0xc3:
		return plain(decoder, CONV_OP_RETURN);
	case 0xc6:
	case 0xc7:
	case 0xf6:
	case 0xf7:
		read_sized_modrm(decoder, opcode);
		return decoder->extension == 0 &&
		       with_immediate(decoder, opcode < 0xf6 ? CONV_MOV : CONV_TEST, decoder->rm);
	case 0xc8:
		op->immediate = (uint16_t)read_signed(decoder, 2);
		op->variant = *decoder->next++ % 32;
		return plain(decoder, CONV_OP_ENTER);
	case 0xc9:
		return plain(decoder, CONV_OP_LEAVE);
	case 0xd7:
		op->base = CONV_RBX;
		return plain(decoder, CONV_OP_TRANSLATE);
	case 0xe0 ... 0xe3:
		return with_constant(decoder, CONV_OP_LOOP, 1);
	case 0xe8:
		return with_constant(decoder, CONV_OP_CALL, 4);
	case 0xe9:
	case 0xeb:
		return with_constant(decoder, CONV_OP_JUMP, opcode == 0xe9 ? 4 : 1);
	case 0xfc:
	case 0xfd:
		return plain(decoder, CONV_OP_SET_DIRECTION);
	case 0xfe:
	case 0xff:
		return decode_last_group(decoder, opcode);
	default:
		return false;
	}
}

bool conv_decode_common(const uint8_t *code, size_t size, struct conv_op *op)
{
	*op = (struct conv_op){ .base = CONV_ZERO, .index = CONV_ZERO };
	struct decoder decoder = { .next = code, .op = op, .width = 4 };
	while (decoder.next < code + size && note_prefix(&decoder, *decoder.next))
		decoder.next++;
	if ((*decoder.next & 0xf0) == 0x40)
		decoder.rex = *decoder.next++;
	if (decoder.rex & REX_W)
		decoder.width = 8;
	if (!decode_opcode(&decoder) || decoder.next > code + size)
		return false;
	op->length = (uint8_t)(decoder.next - code);
	return true;
}
