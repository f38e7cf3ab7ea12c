#include "record/lookahead/plan.h"

#include <Zydis/Zydis.h>

#include "record/lookahead/vectors.h"

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const uint8_t *code;
};

/* CONV_ZERO unless it is a general register, or part of one. */
static uint8_t number_of(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	if (ZydisRegisterGetClass(whole) != ZYDIS_REGCLASS_GPR64)
		return CONV_ZERO;
	return (uint8_t)ZydisRegisterGetId(whole);
}

static void describe_memory(const struct decoded *decoded, const ZydisDecodedOperand *operand,
			    struct conv_op *op)
{
	bool is_relative = ZydisRegisterGetClass(operand->mem.base) == ZYDIS_REGCLASS_IP;
	op->base = is_relative ? CONV_BLOCK_START : number_of(operand->mem.base);
	op->index = number_of(operand->mem.index);
	op->scale = operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0;
	op->displacement = (int32_t)operand->mem.disp.value;
	op->traits |= CONV_HAS_MEMORY;
	if (decoded->insn.address_width == 32)
		op->traits |= CONV_SHORT_ADDRESS;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		op->traits |= CONV_WRITES;
	if (operand->mem.segment == ZYDIS_REGISTER_FS)
		op->traits |= CONV_IN_FS;
	else if (operand->mem.segment == ZYDIS_REGISTER_GS)
		op->traits |= CONV_IN_GS;
}

/* None of these leaves our process, or has an effect beyond its operands. */
static bool only_computes(ZydisInstructionCategory category)
{
	static const ZydisInstructionCategory categories[] = {
		ZYDIS_CATEGORY_DATAXFER,
		ZYDIS_CATEGORY_BINARY,
		ZYDIS_CATEGORY_LOGICAL,
		ZYDIS_CATEGORY_SHIFT,
		ZYDIS_CATEGORY_ROTATE,
		ZYDIS_CATEGORY_CMOV,
		ZYDIS_CATEGORY_SETCC,
		ZYDIS_CATEGORY_CONVERT,
		ZYDIS_CATEGORY_BITBYTE,
		ZYDIS_CATEGORY_SEMAPHORE,
		ZYDIS_CATEGORY_FLAGOP,
		ZYDIS_CATEGORY_BMI1,
		ZYDIS_CATEGORY_BMI2,
		ZYDIS_CATEGORY_LZCNT,
		ZYDIS_CATEGORY_ADOX_ADCX,
		ZYDIS_CATEGORY_SSE,
		ZYDIS_CATEGORY_LOGICAL_FP,
		ZYDIS_CATEGORY_STTNI,
		ZYDIS_CATEGORY_AVX,
		ZYDIS_CATEGORY_AVX2,
		ZYDIS_CATEGORY_VEX,
		ZYDIS_CATEGORY_VFMA,
		ZYDIS_CATEGORY_FMA4,
		ZYDIS_CATEGORY_BROADCAST,
		ZYDIS_CATEGORY_AVX512,
		ZYDIS_CATEGORY_AVX512_BITALG,
		ZYDIS_CATEGORY_AVX512_VBMI,
		ZYDIS_CATEGORY_VBMI2,
		ZYDIS_CATEGORY_KMASK,
		ZYDIS_CATEGORY_BLEND,
		ZYDIS_CATEGORY_COMPRESS,
		ZYDIS_CATEGORY_EXPAND,
		ZYDIS_CATEGORY_CONFLICT,
		ZYDIS_CATEGORY_IFMA,
		ZYDIS_CATEGORY_FP16,
		ZYDIS_CATEGORY_AES,
		ZYDIS_CATEGORY_VAES,
		ZYDIS_CATEGORY_PCLMULQDQ,
		ZYDIS_CATEGORY_VPCLMULQDQ,
		ZYDIS_CATEGORY_SHA,
		ZYDIS_CATEGORY_GFNI,
		ZYDIS_CATEGORY_X87_ALU,
		ZYDIS_CATEGORY_FCMOV,
		ZYDIS_CATEGORY_MMX,
		ZYDIS_CATEGORY_AVX512_VP2INTERSECT,
		ZYDIS_CATEGORY_XOP,
		ZYDIS_CATEGORY_TBM,
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(categories); i++) {
		if (categories[i] == category)
			return true;
	}
	return false;
}

/* False for a register that has no copy, such as a segment register. */
static bool note_unit(ZydisRegister name, uint8_t *units)
{
	switch (ZydisRegisterGetClass(name)) {
	case ZYDIS_REGCLASS_FLAGS:
		return true;
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
	case ZYDIS_REGCLASS_MASK:
		*units |= CONV_UNIT_SSE;
		return true;
	case ZYDIS_REGCLASS_X87:
	case ZYDIS_REGCLASS_MMX:
		*units |= CONV_UNIT_X87;
		return true;
	default:
		if (name == ZYDIS_REGISTER_MXCSR)
			*units |= CONV_UNIT_SSE;
		else if (name >= ZYDIS_REGISTER_X87CONTROL && name <= ZYDIS_REGISTER_X87TAG)
			*units |= CONV_UNIT_X87;
		else
			return number_of(name) != CONV_ZERO;
		return true;
	}
}

/* Many instructions use a unit without naming any of its registers, so only these have none. */
static bool is_for_integers(ZydisISAExt extension)
{
	switch (extension) {
	case ZYDIS_ISA_EXT_BASE:
	case ZYDIS_ISA_EXT_LONGMODE:
	case ZYDIS_ISA_EXT_BMI1:
	case ZYDIS_ISA_EXT_BMI2:
	case ZYDIS_ISA_EXT_LZCNT:
	case ZYDIS_ISA_EXT_ADOX_ADCX:
	case ZYDIS_ISA_EXT_MOVBE:
	case ZYDIS_ISA_EXT_RDTSCP:
		return true;
	default:
		return false;
	}
}

static uint8_t implied_units(const ZydisDecodedInstruction *insn)
{
	if (is_for_integers(insn->meta.isa_ext))
		return 0;
	uint8_t units = CONV_UNIT_SSE;
	/* Newer encodings clear the upper parts of what they write. */
	if (insn->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		units |= CONV_UNIT_AVX;
	if (insn->meta.isa_ext == ZYDIS_ISA_EXT_X87 || insn->meta.isa_ext == ZYDIS_ISA_EXT_MMX ||
	    insn->meta.isa_set == ZYDIS_ISA_SET_FXSAVE ||
	    insn->meta.isa_set == ZYDIS_ISA_SET_FXSAVE64 ||
	    insn->mnemonic == ZYDIS_MNEMONIC_CVTPI2PS || insn->mnemonic == ZYDIS_MNEMONIC_CVTPI2PD)
		units |= CONV_UNIT_X87;
	return units;
}

static bool is_masked(const ZydisDecodedInstruction *insn)
{
	return insn->avx.mask.reg > ZYDIS_REGISTER_K0 ||
	       insn->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS ||
	       insn->mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
	       insn->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD ||
	       insn->mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ;
}

/*
 * Takes a register that the instruction does not use. So that no prefix has to change, the one that
 * differs in the prefix's bit must be free too. No instruction uses enough to leave none.
 */
static uint8_t take_spare(struct conv_native_insn *native, uint8_t stands_for)
{
	static const uint8_t choices[] = { CONV_RSI, CONV_RDI, CONV_RBX,
					   CONV_RDX, CONV_RCX, CONV_RAX };
	for (size_t i = 0; i < sizeof(choices); i++) {
		uint8_t *registers = &native->registers[choices[i]];
		if (registers[0] == CONV_ZERO && registers[8] == CONV_ZERO) {
			registers[0] = stands_for;
			return choices[i];
		}
	}
	abort();
}

/* The stack pointer must stay ours, since a signal may come at any time. */
static bool replace_stack_pointer(const struct decoded *decoded, struct conv_native_insn *native)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	native->registers[CONV_RSP] = CONV_ZERO;
	uint8_t change = take_spare(native, CONV_RSP) ^ CONV_RSP;
	for (size_t i = 0; i < insn->operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    number_of(operand->reg.value) != CONV_RSP)
			continue;
		if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
			native->bytes[insn->raw.modrm.offset] ^= change << 3;
		else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
			native->bytes[insn->raw.modrm.offset] ^= change;
		else if (operand->encoding == ZYDIS_OPERAND_ENCODING_NDSNDD &&
			 insn->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
			native->bytes[insn->raw.modrm.offset - 2] ^= change << 3;
		else if (operand->encoding == ZYDIS_OPERAND_ENCODING_OPCODE &&
			 insn->raw.imm[0].size == 0 && !(insn->attributes & ZYDIS_ATTRIB_HAS_MODRM))
			native->bytes[insn->length - 1] ^= change;
		else
			return false;
	}
	return true;
}

/* Makes the memory operand a plain pointer. */
static void redirect_memory(const ZydisDecodedInstruction *insn, struct conv_native_insn *native)
{
	enum {
		FS = 0x64,
		GS = 0x65,
		ADDRESS_SIZE = 0x67,
		LOCK = 0xf0,
		NO_EFFECT = 0x3e,
		REGISTER_FIELD = 0x38,
	};
	uint8_t *bytes = native->bytes;
	for (size_t i = 0; i < insn->raw.prefix_count; i++) {
		if (bytes[i] == FS || bytes[i] == GS || bytes[i] == ADDRESS_SIZE ||
		    bytes[i] == LOCK)
			bytes[i] = NO_EFFECT;
	}
	uint8_t pointer = take_spare(native, CONV_OPERAND);
	native->registers[pointer + 8] = CONV_OPERAND;
	uint8_t *modrm = bytes + insn->raw.modrm.offset;
	*modrm = (*modrm & REGISTER_FIELD) | pointer;

	size_t dropped = !!(insn->attributes & ZYDIS_ATTRIB_HAS_SIB) + insn->raw.disp.size / 8;
	native->length -= dropped;
	memmove(modrm + 1, modrm + 1 + dropped, native->length - insn->raw.modrm.offset - 1U);
	memset(bytes + native->length, 0, dropped);
}

/* `is_vetted` says that whatever other registers it names are only read, or are vector state. */
static bool plan_native(struct conv_stubs *stubs, const struct decoded *decoded, bool is_vetted,
			struct conv_op *op)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	struct conv_native_insn native = { .length = insn->length };
	memcpy(native.bytes, decoded->code, insn->length);
	memset(native.registers, CONV_ZERO, sizeof(native.registers));
	uint8_t units = implied_units(insn);
	for (size_t i = 0; i < insn->operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			if (!is_vetted && !note_unit(operand->reg.value, &units))
				return false;
			uint8_t number = number_of(operand->reg.value);
			if (number != CONV_ZERO)
				native.registers[number] = number;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			if (op->memory_size > 0 || operand->size < 8 ||
			    operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM ||
			    operand->mem.type != ZYDIS_MEMOP_TYPE_MEM)
				return false;
			describe_memory(decoded, operand, op);
			op->memory_size = operand->size / 8;
		}
	}
	if (native.registers[CONV_RSP] != CONV_ZERO && !replace_stack_pointer(decoded, &native))
		return false;
	if (op->memory_size > 0)
		redirect_memory(insn, &native);
	if (is_masked(insn))
		op->traits |= CONV_MASKED;
	op->variant = units;
	op->stub = conv_stubs_add(stubs, &native);
	return true;
}

static enum conv_op_kind plan_computation(struct conv_stubs *stubs, const struct decoded *decoded,
					  struct conv_op *op)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	return only_computes(insn->meta.category) &&
			       !(insn->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
			       plan_native(stubs, decoded, false, op)
		       ? CONV_OP_NATIVE
		       : CONV_OP_UNKNOWN;
}

static enum conv_op_kind plan_gather(const struct decoded *decoded, struct conv_op *op)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	bool is_evex = insn->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
	bool scatters = insn->meta.category == ZYDIS_CATEGORY_SCATTER;
	const ZydisDecodedOperand *data = &decoded->operands[scatters ? 2 : 0];
	const ZydisDecodedOperand *mask = &decoded->operands[is_evex ? 1 : 2];
	const ZydisDecodedOperand *memory = &decoded->operands[scatters ? 0 : 1 + is_evex];
	/* The categories also hold prefetches, which have no data. */
	if (insn->operand_count_visible != 3)
		return CONV_OP_NOTHING;
	describe_memory(decoded, memory, op);
	op->index = (uint8_t)ZydisRegisterGetId(memory->mem.index);
	op->target = (uint8_t)ZydisRegisterGetId(data->reg.value);
	op->source = (uint8_t)ZydisRegisterGetId(mask->reg.value);
	op->items.width = (is_evex ? insn->raw.evex.W : insn->raw.vex.W) ? 8 : 4;
	op->items.index_width = insn->opcode & 1 ? 8 : 4;
	op->items.count = (uint8_t)(insn->avx.vector_length / 8 /
				    CONV_MAX(op->items.width, op->items.index_width));
	op->items.has_mask_register = is_evex;
	return scatters ? CONV_OP_SCATTER : CONV_OP_GATHER;
}

static enum conv_op_kind plan(struct conv_stubs *stubs, const struct decoded *decoded,
			      struct conv_op *op)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	const ZydisDecodedOperand *operands = decoded->operands;
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
	case ZYDIS_MNEMONIC_SERIALIZE:
	case ZYDIS_MNEMONIC_CLFLUSH:
	case ZYDIS_MNEMONIC_CLFLUSHOPT:
	case ZYDIS_MNEMONIC_CLWB:
		return CONV_OP_NOTHING;
	case ZYDIS_MNEMONIC_SYSCALL:
		return insn->length == 2 ? CONV_OP_SYSCALL : CONV_OP_UNKNOWN;
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
	case ZYDIS_MNEMONIC_RDPID:
	case ZYDIS_MNEMONIC_LSL:
	case ZYDIS_MNEMONIC_XGETBV:
	case ZYDIS_MNEMONIC_RDRAND:
	case ZYDIS_MNEMONIC_RDSEED:
		return plan_native(stubs, decoded, true, op) ? CONV_OP_NATIVE : CONV_OP_UNKNOWN;
	case ZYDIS_MNEMONIC_CLD:
	case ZYDIS_MNEMONIC_STD:
		/* With odd prefixes they come here, and must not change our own direction. */
		op->variant = insn->opcode;
		return CONV_OP_SET_DIRECTION;
	case ZYDIS_MNEMONIC_CPUID:
		return CONV_OP_IDENTIFY;
	case ZYDIS_MNEMONIC_XSAVE:
	case ZYDIS_MNEMONIC_XSAVE64:
	case ZYDIS_MNEMONIC_XSAVEC:
	case ZYDIS_MNEMONIC_XSAVEC64:
	case ZYDIS_MNEMONIC_XSAVEOPT:
	case ZYDIS_MNEMONIC_XSAVEOPT64:
	case ZYDIS_MNEMONIC_XRSTOR:
	case ZYDIS_MNEMONIC_XRSTOR64:
		if (!plan_native(stubs, decoded, true, op))
			return CONV_OP_UNKNOWN;
		op->variant = CONV_ALL_UNITS;
		op->memory_size = CONV_VECTOR_STATE_SIZE;
		op->traits |= CONV_MASKED;
		return CONV_OP_MOVE_STATE;
	case ZYDIS_MNEMONIC_RDFSBASE:
	case ZYDIS_MNEMONIC_RDGSBASE:
		op->target = number_of(operands[0].reg.value);
		op->source =
			insn->mnemonic == ZYDIS_MNEMONIC_RDFSBASE ? CONV_FS_BASE : CONV_GS_BASE;
		return CONV_OP_ARITHMETIC(CONV_MOV, CONV_IN_REGISTERS, operands[0].size / 8);
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTS:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTC:
		/* A bit number in a register may lie far outside the operand. */
		if (operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER)
			return plan_computation(stubs, decoded, op);
		describe_memory(decoded, &operands[0], op);
		op->source = number_of(operands[1].reg.value);
		op->items.width = insn->operand_width / 8;
		op->variant = insn->opcode;
		return CONV_OP_TEST_BIT;
	default:
		if (insn->meta.category == ZYDIS_CATEGORY_AVX2GATHER ||
		    insn->meta.category == ZYDIS_CATEGORY_GATHER ||
		    insn->meta.category == ZYDIS_CATEGORY_SCATTER)
			return plan_gather(decoded, op);
		return plan_computation(stubs, decoded, op);
	}
}

bool conv_plan_insn(struct conv_stubs *stubs, const uint8_t *code, size_t size, struct conv_op *op)
{
	*op = (struct conv_op){ .kind = CONV_OP_UNKNOWN, .base = CONV_ZERO, .index = CONV_ZERO };
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	struct decoded decoded;
	decoded.code = code;
	ZyanStatus status =
		ZydisDecoderDecodeFull(&decoder, code, size, &decoded.insn, decoded.operands);
	/* All these bytes count as the instruction's, so that any change is noticed. */
	op->length = ZYAN_SUCCESS(status) ? decoded.insn.length : (uint8_t)size;
	if (ZYAN_SUCCESS(status))
		op->kind = (uint8_t)plan(stubs, &decoded, op);
	return status != ZYDIS_STATUS_NO_MORE_DATA;
}
