#include "lookahead/plan.h"

#include <Zydis/Zydis.h>

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t next_addr;
};

static uint8_t number_of(ZydisRegister name)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(name);
	if (class != ZYDIS_REGCLASS_GPR64 && class != ZYDIS_REGCLASS_GPR32)
		return CONV_NO_REGISTER;
	return (uint8_t)ZydisRegisterGetId(name);
}

static struct conv_operand describe_memory(const struct decoded *decoded,
					   const ZydisDecodedOperand *source)
{
	struct conv_operand operand = {
		.constant = (uint64_t)source->mem.disp.value,
		.base = number_of(source->mem.base),
		.index = number_of(source->mem.index),
		.scale = source->mem.scale,
		.wraps_at_32_bits = decoded->insn.address_width == 32,
	};
	if (ZydisRegisterGetClass(source->mem.base) == ZYDIS_REGCLASS_IP)
		operand.constant += decoded->next_addr;
	if (source->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return operand;
	operand.size = (uint8_t)(source->size / 8);
	operand.is_written = source->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	if (source->mem.segment == ZYDIS_REGISTER_FS)
		operand.segment = CONV_SEGMENT_FS;
	else if (source->mem.segment == ZYDIS_REGISTER_GS)
		operand.segment = CONV_SEGMENT_GS;
	return operand;
}

/* For what is pushed or branched to. Gives `action`, or blocks if it is not a 64-bit value. */
static enum conv_action with_source(const struct decoded *decoded, enum conv_action action,
				    struct conv_plan *plan)
{
	const ZydisDecodedOperand *source = &decoded->operands[0];
	if (decoded->insn.operand_width != 64 ||
	    decoded->insn.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return CONV_ACT_BLOCK;
	switch (source->type) {
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		plan->operand.constant =
			source->imm.value.u + (source->imm.is_relative ? decoded->next_addr : 0);
		return action;
	case ZYDIS_OPERAND_TYPE_REGISTER:
		plan->operand.base = number_of(source->reg.value);
		return plan->operand.base != CONV_NO_REGISTER ? action : CONV_ACT_BLOCK;
	case ZYDIS_OPERAND_TYPE_MEMORY:
		plan->operand = describe_memory(decoded, source);
		return plan->operand.size == sizeof(uint64_t) ? action : CONV_ACT_BLOCK;
	default:
		return CONV_ACT_BLOCK;
	}
}

static enum conv_action with_target(const struct decoded *decoded, enum conv_action action,
				    struct conv_plan *plan)
{
	const ZydisDecodedOperand *target = &decoded->operands[0];
	if (target->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return CONV_ACT_BLOCK;
	plan->target = number_of(target->reg.value);
	plan->width = (uint8_t)(target->size / 8);
	return plan->target != CONV_NO_REGISTER ? action : CONV_ACT_BLOCK;
}

static enum conv_action plan_condition(const struct decoded *decoded, struct conv_plan *plan)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	if (insn->mnemonic == ZYDIS_MNEMONIC_JRCXZ)
		return with_source(decoded, CONV_ACT_JUMP_IF_RCX_ZERO, plan);
	/* Short and long jumps on flags; the others are loops and transactions. */
	uint8_t row = insn->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80;
	if ((insn->opcode & 0xf0) != row)
		return CONV_ACT_BLOCK;
	plan->condition = insn->opcode & 0xf;
	return with_source(decoded, CONV_ACT_JUMP_IF, plan);
}

static enum conv_action plan_string(const struct decoded *decoded, struct conv_plan *plan)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	if (insn->address_width != 64 || (insn->attributes & ZYDIS_ATTRIB_HAS_SEGMENT))
		return CONV_ACT_BLOCK;
	plan->width = (uint8_t)(decoded->operands[0].size / 8);
	plan->repeats = insn->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPNE);
	enum {
		MOVS = 0xa4,
		STOS = 0xaa
	};
	unsigned int opcode = insn->opcode & ~1U;
	if (opcode == MOVS)
		return CONV_ACT_COPY_STRING;
	return opcode == STOS ? CONV_ACT_FILL_STRING : CONV_ACT_BLOCK;
}

/*
 * Only these are ever run in our own process: none leaves it, or has an effect beyond its operands.
 */
static bool only_computes(ZydisInstructionCategory category)
{
	static const ZydisInstructionCategory categories[] = {
		ZYDIS_CATEGORY_DATAXFER,  ZYDIS_CATEGORY_BINARY,	ZYDIS_CATEGORY_LOGICAL,
		ZYDIS_CATEGORY_SHIFT,	  ZYDIS_CATEGORY_ROTATE,	ZYDIS_CATEGORY_CMOV,
		ZYDIS_CATEGORY_SETCC,	  ZYDIS_CATEGORY_CONVERT,	ZYDIS_CATEGORY_BITBYTE,
		ZYDIS_CATEGORY_SEMAPHORE, ZYDIS_CATEGORY_FLAGOP,	ZYDIS_CATEGORY_BMI1,
		ZYDIS_CATEGORY_BMI2,	  ZYDIS_CATEGORY_LZCNT,		ZYDIS_CATEGORY_ADOX_ADCX,
		ZYDIS_CATEGORY_SSE,	  ZYDIS_CATEGORY_LOGICAL_FP,	ZYDIS_CATEGORY_STTNI,
		ZYDIS_CATEGORY_AVX,	  ZYDIS_CATEGORY_AVX2,		ZYDIS_CATEGORY_VEX,
		ZYDIS_CATEGORY_VFMA,	  ZYDIS_CATEGORY_FMA4,		ZYDIS_CATEGORY_BROADCAST,
		ZYDIS_CATEGORY_AVX512,	  ZYDIS_CATEGORY_AVX512_BITALG, ZYDIS_CATEGORY_AVX512_VBMI,
		ZYDIS_CATEGORY_VBMI2,	  ZYDIS_CATEGORY_KMASK,		ZYDIS_CATEGORY_BLEND,
		ZYDIS_CATEGORY_COMPRESS,  ZYDIS_CATEGORY_EXPAND,	ZYDIS_CATEGORY_CONFLICT,
		ZYDIS_CATEGORY_IFMA,	  ZYDIS_CATEGORY_FP16,		ZYDIS_CATEGORY_AES,
		ZYDIS_CATEGORY_VAES,	  ZYDIS_CATEGORY_PCLMULQDQ,	ZYDIS_CATEGORY_VPCLMULQDQ,
		ZYDIS_CATEGORY_SHA,	  ZYDIS_CATEGORY_GFNI,		ZYDIS_CATEGORY_X87_ALU,
		ZYDIS_CATEGORY_FCMOV,	  ZYDIS_CATEGORY_MMX,
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(categories); i++) {
		if (categories[i] == category)
			return true;
	}
	return false;
}

/* False for a register that has no copy, such as a segment register. */
static bool note_register(ZydisRegister name, struct conv_plan *plan)
{
	enum conv_unit unit = CONV_UNIT_NONE;
	switch (ZydisRegisterGetClass(name)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
	case ZYDIS_REGCLASS_FLAGS:
		break;
	case ZYDIS_REGCLASS_XMM:
		unit = CONV_UNIT_SSE;
		break;
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
	case ZYDIS_REGCLASS_MASK:
		unit = CONV_UNIT_AVX;
		break;
	case ZYDIS_REGCLASS_X87:
	case ZYDIS_REGCLASS_MMX:
		unit = CONV_UNIT_X87;
		break;
	default:
		if (name == ZYDIS_REGISTER_MXCSR)
			unit = CONV_UNIT_SSE;
		else if (name >= ZYDIS_REGISTER_X87CONTROL && name <= ZYDIS_REGISTER_X87TAG)
			unit = CONV_UNIT_X87;
		else
			return false;
	}
	plan->unit = CONV_MAX(plan->unit, (uint8_t)unit);
	return true;
}

/* A bit number in a register may lie far outside the operand. */
static bool reaches_past_operand(const struct decoded *decoded)
{
	ZydisMnemonic name = decoded->insn.mnemonic;
	bool tests_bit = name == ZYDIS_MNEMONIC_BT || name == ZYDIS_MNEMONIC_BTS ||
			 name == ZYDIS_MNEMONIC_BTR || name == ZYDIS_MNEMONIC_BTC;
	return tests_bit && decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

/* False unless it is the one operand that can be pointed at our own buffer. */
static bool note_memory(const struct decoded *decoded, const ZydisDecodedOperand *source,
			struct conv_plan *plan)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	if (plan->operand.size > 0 || source->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM ||
	    source->mem.type != ZYDIS_MEMOP_TYPE_MEM || source->size < 8 ||
	    source->size > 8 * CONV_OPERAND_SIZE_MAX || reaches_past_operand(decoded))
		return false;
	plan->operand = describe_memory(decoded, source);
	plan->prefix_count = insn->raw.prefix_count;
	plan->modrm_offset = insn->raw.modrm.offset;
	bool has_index_byte = insn->attributes & ZYDIS_ATTRIB_HAS_SIB;
	plan->immediate_offset =
		(uint8_t)(plan->modrm_offset + 1 + has_index_byte + insn->raw.disp.size / 8);
	return true;
}

static enum conv_action plan_computation(const struct decoded *decoded, struct conv_plan *plan)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	if (!only_computes(insn->meta.category) || (insn->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED))
		return CONV_ACT_BLOCK;
	for (size_t i = 0; i < insn->operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    !note_register(operand->reg.value, plan))
			return CONV_ACT_BLOCK;
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    !note_memory(decoded, operand, plan))
			return CONV_ACT_BLOCK;
	}
	/* These clear the upper halves of what they write, and vzeroupper names no register. */
	bool is_vex = insn->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	if ((is_vex && plan->unit == CONV_UNIT_SSE) || insn->meta.isa_ext == ZYDIS_ISA_EXT_AVX)
		plan->unit = CONV_UNIT_AVX;
	if (insn->meta.isa_ext == ZYDIS_ISA_EXT_X87 || insn->meta.category == ZYDIS_CATEGORY_MMX)
		plan->unit = CONV_UNIT_X87;
	return CONV_ACT_COMPUTE;
}

static enum conv_action plan_by_category(const struct decoded *decoded, struct conv_plan *plan)
{
	switch (decoded->insn.meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
		return CONV_ACT_NOTHING;
	case ZYDIS_CATEGORY_COND_BR:
		return plan_condition(decoded, plan);
	case ZYDIS_CATEGORY_STRINGOP:
		return plan_string(decoded, plan);
	default:
		return plan_computation(decoded, plan);
	}
}

static enum conv_action plan_action(const struct decoded *decoded, struct conv_plan *plan)
{
	const ZydisDecodedInstruction *insn = &decoded->insn;
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_RDSSPQ:
	case ZYDIS_MNEMONIC_PAUSE:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		return CONV_ACT_NOTHING;
	case ZYDIS_MNEMONIC_LEA:
		plan->operand = describe_memory(decoded, &decoded->operands[1]);
		return with_target(decoded, CONV_ACT_LOAD_ADDRESS, plan);
	case ZYDIS_MNEMONIC_PUSH:
		return with_source(decoded, CONV_ACT_PUSH, plan);
	case ZYDIS_MNEMONIC_POP:
		return with_target(decoded, CONV_ACT_POP, plan);
	case ZYDIS_MNEMONIC_LEAVE:
		return insn->operand_width == 64 ? CONV_ACT_LEAVE : CONV_ACT_BLOCK;
	case ZYDIS_MNEMONIC_JMP:
		return with_source(decoded, CONV_ACT_JUMP, plan);
	case ZYDIS_MNEMONIC_CALL:
		return with_source(decoded, CONV_ACT_CALL, plan);
	case ZYDIS_MNEMONIC_RET:
		/* The bytes that it also takes off the stack. */
		plan->operand.constant = insn->raw.imm[0].value.u;
		return insn->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? CONV_ACT_BLOCK
								       : CONV_ACT_RETURN;
	default:
		return plan_by_category(decoded, plan);
	}
}

struct conv_plan conv_plan_insn(uint64_t runtime_addr, const uint8_t *code, size_t size)
{
	struct conv_plan plan = {
		.runtime_addr = runtime_addr,
		.operand = { .base = CONV_NO_REGISTER, .index = CONV_NO_REGISTER },
	};
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	struct decoded decoded;
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeFull(&decoder, code, size, &decoded.insn, decoded.operands)))
		return plan;
	plan.length = decoded.insn.length;
	memcpy(plan.bytes, code, plan.length);
	decoded.next_addr = runtime_addr + plan.length;
	plan.action = (uint8_t)plan_action(&decoded, &plan);
	return plan;
}
