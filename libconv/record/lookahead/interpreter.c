/* The loop that runs blocks. All of it leaves the vector registers alone: see vectors.h. */
#include "record/lookahead/rare.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* An unoptimized build would make memcpy a call. */
struct __attribute__((packed, may_alias)) unaligned {
	union {
		uint16_t two;
		uint32_t four;
		uint64_t eight;
	};
};

CONV_KEEPS_VECTORS __attribute__((noinline, cold)) static bool
access_slowly(struct conv_lookahead *machine, uint64_t runtime_addr, uint64_t *value, size_t width,
	      bool writes)
{
	conv_vectors_park(&machine->vectors);
	return writes ? conv_shadow_write(&machine->shadow, runtime_addr, value, width)
		      : conv_shadow_read(&machine->shadow, runtime_addr, value, width);
}

CONV_INLINE bool load(struct conv_lookahead *machine, uint64_t runtime_addr, size_t width,
		      uint64_t *value)
{
	const uint8_t *copy = conv_shadow_find(&machine->shadow, runtime_addr, width, false);
	if (LIKELY(copy)) {
		const struct unaligned *item = (const struct unaligned *)copy;
		*value = width == 1   ? *copy
			 : width == 2 ? item->two
			 : width == 4 ? item->four
				      : item->eight;
		return true;
	}
	uint64_t read = 0;
	bool is_read = access_slowly(machine, runtime_addr, &read, width, false);
	*value = read;
	return is_read;
}

CONV_INLINE bool store(struct conv_lookahead *machine, uint64_t runtime_addr, size_t width,
		       uint64_t value)
{
	uint8_t *copy = conv_shadow_find(&machine->shadow, runtime_addr, width, true);
	if (!LIKELY(copy)) {
		uint64_t written = value;
		return access_slowly(machine, runtime_addr, &written, width, true);
	}
	struct unaligned *item = (struct unaligned *)copy;
	if (width == 1)
		*copy = (uint8_t)value;
	else if (width == 2)
		item->two = (uint16_t)value;
	else if (width == 4)
		item->four = (uint32_t)value;
	else
		item->eight = value;
	return true;
}

CONV_INLINE bool push(struct conv_lookahead *machine, uint64_t value)
{
	uint64_t top = machine->registers[CONV_RSP] - sizeof(value);
	machine->registers[CONV_RSP] = top;
	return store(machine, top, sizeof(value), value);
}

CONV_INLINE bool pop(struct conv_lookahead *machine, uint64_t *value)
{
	uint64_t top = machine->registers[CONV_RSP];
	machine->registers[CONV_RSP] = top + sizeof(*value);
	return load(machine, top, sizeof(*value), value);
}

CONV_INLINE bool read_source(struct conv_lookahead *machine, const struct conv_op *op, size_t width,
			     uint64_t *value)
{
	if (op->traits & CONV_HAS_MEMORY)
		return load(machine, conv_address(machine, op), width, value);
	*value = conv_low_bytes(machine->registers[op->source] + (uint64_t)op->immediate, width);
	return true;
}

CONV_INLINE void set_target(struct conv_lookahead *machine, const struct conv_op *op,
			    uint64_t value)
{
	machine->registers[op->target] = op->traits & CONV_NARROW ? (uint32_t)value : value;
}

CONV_INLINE bool extend(struct conv_lookahead *machine, const struct conv_op *op, size_t width,
			bool is_signed)
{
	uint64_t value;
	if (!read_source(machine, op, width, &value))
		return false;
	set_target(machine, op, is_signed ? conv_sign_extend(value, width) : value);
	return true;
}

/* Conditions come in pairs, the odd one being the opposite of the even. */
CONV_INLINE bool holds(uint8_t opcode, uint16_t flags)
{
	enum {
		LESS = 1 << 1
	};
	static const uint16_t any_of[] = {
		CONV_OVERFLOW, CONV_CARRY,  CONV_IS_ZERO, CONV_CARRY | CONV_IS_ZERO,
		CONV_SIGN,     CONV_PARITY, LESS,	  LESS | CONV_IS_ZERO,
	};
	unsigned int all = flags | ((flags >> 15 ^ flags) & 1) * LESS;
	return ((all & any_of[opcode >> 1 & 7]) != 0) != (opcode & 1);
}

/* The processor supplies the flags. Operand 0 is the target, and operand 2 the source. */
#define COMPUTE_AS(text) \
	__asm__(text CONV_CAPTURE_FLAGS : "+d"(target), "+a"(*flags) : "c"(source) : "cc")
#define COMPUTE(before, b, w, k, q)             \
	if (width == 1)                         \
		COMPUTE_AS(before " " b "%b0"); \
	else if (width == 2)                    \
		COMPUTE_AS(before " " w "%w0"); \
	else if (width == 4)                    \
		COMPUTE_AS(before " " k "%k0"); \
	else                                    \
		COMPUTE_AS(before " " q "%q0"); \
	return target
#define BINARY(name) COMPUTE(name, "%b2,", "%w2,", "%k2,", "%q2,")
#define UNARY(name) COMPUTE(name, "", "", "", "")

/* NOLINTBEGIN(bugprone-branch-clone,readability-non-const-parameter): blind to assembly */
CONV_INLINE uint64_t compute(enum conv_operation operation, size_t width, uint64_t target,
			     uint64_t source, uint16_t *flags)
{
	switch (operation) {
	case CONV_ADD:
		BINARY("add");
	case CONV_OR:
		BINARY("or");
	case CONV_ADC:
		BINARY("sahf; adc");
	case CONV_SBB:
		BINARY("sahf; sbb");
	case CONV_AND:
	case CONV_TEST:
		BINARY("and");
	case CONV_SUB:
	case CONV_CMP:
		BINARY("sub");
	case CONV_XOR:
		BINARY("xor");
	case CONV_INC:
		UNARY("sahf; inc");
	case CONV_DEC:
		UNARY("sahf; dec");
	case CONV_SHL:
		UNARY(CONV_RESTORE_FLAGS "shl %%cl,");
	case CONV_SHR:
		UNARY(CONV_RESTORE_FLAGS "shr %%cl,");
	case CONV_SAR:
		UNARY(CONV_RESTORE_FLAGS "sar %%cl,");
	default:
		return source;
	}
}
/* NOLINTEND(bugprone-branch-clone,readability-non-const-parameter) */

CONV_INLINE bool run_arithmetic(struct conv_lookahead *machine, const struct conv_op *op,
				enum conv_operation operation, enum conv_form form, size_t width,
				uint16_t *flags)
{
	uint64_t runtime_addr = form == CONV_IN_REGISTERS ? 0 : conv_address(machine, op);
	uint64_t source = machine->registers[op->source] + (uint64_t)op->immediate;
	uint64_t target = machine->registers[op->target];
	if (form == CONV_FROM_MEMORY && !load(machine, runtime_addr, width, &source))
		return false;
	if (form == CONV_TO_MEMORY && operation != CONV_MOV &&
	    !load(machine, runtime_addr, width, &target))
		return false;
	uint64_t result = compute(operation, width, target, source, flags);
	if (operation == CONV_CMP || operation == CONV_TEST)
		return true;
	if (form == CONV_TO_MEMORY)
		return store(machine, runtime_addr, width, result);
	conv_set_register(&machine->registers[op->target], result, width);
	return true;
}

CONV_INLINE bool run_rare(struct conv_lookahead *machine, const struct conv_op *op, uint16_t *flags)
{
	conv_vectors_park(&machine->vectors);
	machine->flags = *flags;
	bool has_run = conv_run_rare(machine, op);
	*flags = machine->flags;
	return has_run;
}

CONV_INLINE bool run_native(struct conv_lookahead *machine, const struct conv_op *op,
			    uint16_t *flags)
{
	const uint8_t *operand = NULL;
	if (op->traits & CONV_HAS_MEMORY) {
		operand = conv_shadow_find(&machine->shadow, conv_address(machine, op),
					   op->memory_size, op->traits & CONV_WRITES);
		if (!LIKELY(operand))
			return run_rare(machine, op, flags);
	}
	return conv_run_stub(machine, op, operand, flags);
}

/* LOOPNE, LOOPE, LOOP and JRCXZ, in the order of their opcodes. */
CONV_INLINE bool loops(struct conv_lookahead *machine, const struct conv_op *op, uint16_t flags)
{
	uint64_t *counter = &machine->registers[CONV_RCX];
	size_t width = op->traits & CONV_SHORT_ADDRESS ? 4 : 8;
	unsigned int variant = op->variant & 3;
	if (variant == 3)
		return conv_low_bytes(*counter, width) == 0;
	conv_set_register(counter, *counter - 1, width);
	return *counter != 0 && (variant == 2 || variant == !!(flags & CONV_IS_ZERO));
}

enum outcome {
	STAYS, /* in the block */
	FAILS,
	FALLS_THROUGH,
	BRANCHES,
};

CONV_INLINE enum outcome stays_if(bool has_run)
{
	return LIKELY(has_run) ? STAYS : FAILS;
}

CONV_INLINE enum outcome branches_if(bool has_run)
{
	return LIKELY(has_run) ? BRANCHES : FAILS;
}

#define CASE(operation, form, width)                     \
	case CONV_OP_ARITHMETIC(operation, form, width): \
		return stays_if(run_arithmetic(machine, op, operation, form, width, flags))
#define CASES_OF_FORM(operation, form) \
	CASE(operation, form, 1);      \
	CASE(operation, form, 2);      \
	CASE(operation, form, 4);      \
	CASE(operation, form, 8)
#define CASES_OF_UNARY(operation)                    \
	CASES_OF_FORM(operation, CONV_IN_REGISTERS); \
	CASES_OF_FORM(operation, CONV_TO_MEMORY)
#define CASES(operation)           \
	CASES_OF_UNARY(operation); \
	CASES_OF_FORM(operation, CONV_FROM_MEMORY)

/* `end` is the address after the block, and `*to` gets the target of a branch. */
CONV_INLINE enum outcome run_op(struct conv_lookahead *machine, const struct conv_op *op,
				uint16_t *flags, uint64_t end, uint64_t *to)
{
	uint64_t *registers = machine->registers;
	uint64_t value;
	switch (op->kind) {
		CASES(CONV_ADD);
		CASES(CONV_OR);
		CASES(CONV_ADC);
		CASES(CONV_SBB);
		CASES(CONV_AND);
		CASES(CONV_SUB);
		CASES(CONV_XOR);
		CASES(CONV_CMP);
		CASES(CONV_MOV);
		CASES_OF_UNARY(CONV_TEST);
		CASES_OF_UNARY(CONV_INC);
		CASES_OF_UNARY(CONV_DEC);
		CASES_OF_UNARY(CONV_SHL);
		CASES_OF_UNARY(CONV_SHR);
		CASES_OF_UNARY(CONV_SAR);
	case CONV_OP_NOTHING:
		return STAYS;
	case CONV_OP_MOVE_WIDE:
		registers[op->target] = (uint64_t)op->displacement << 32 | (uint32_t)op->immediate;
		return STAYS;
	case CONV_OP_LOAD_ADDRESS:
		set_target(machine, op, conv_address(machine, op));
		return STAYS;
	case CONV_OP_ZERO_EXTEND_1:
		return stays_if(extend(machine, op, 1, false));
	case CONV_OP_ZERO_EXTEND_2:
		return stays_if(extend(machine, op, 2, false));
	case CONV_OP_SIGN_EXTEND_1:
		return stays_if(extend(machine, op, 1, true));
	case CONV_OP_SIGN_EXTEND_2:
		return stays_if(extend(machine, op, 2, true));
	case CONV_OP_SIGN_EXTEND_4:
		return stays_if(extend(machine, op, 4, true));
	case CONV_OP_MOVE_IF:
		if (!(op->traits & CONV_NARROW ? read_source(machine, op, 4, &value)
					       : read_source(machine, op, 8, &value)))
			return FAILS;
		set_target(machine, op, holds(op->variant, *flags) ? value : registers[op->target]);
		return STAYS;
	case CONV_OP_SET_IF:
		value = holds(op->variant, *flags);
		if (op->traits & CONV_HAS_MEMORY)
			return stays_if(store(machine, conv_address(machine, op), 1, value));
		conv_set_register(&registers[op->target], value, 1);
		return STAYS;
	case CONV_OP_PUSH:
		return stays_if(read_source(machine, op, 8, &value) && push(machine, value));
	case CONV_OP_POP:
		return stays_if(pop(machine, &registers[op->target]));
	case CONV_OP_LEAVE:
		registers[CONV_RSP] = registers[CONV_RBP];
		return stays_if(pop(machine, &registers[CONV_RBP]));
	case CONV_OP_NATIVE:
		return stays_if(run_native(machine, op, flags));
	case CONV_OP_GO_ON:
		return FALLS_THROUGH;
	case CONV_OP_JUMP:
		*to = end + (uint64_t)op->immediate;
		return BRANCHES;
	case CONV_OP_JUMP_IF:
		*to = end + (uint64_t)op->immediate;
		return holds(op->variant, *flags) ? BRANCHES : FALLS_THROUGH;
	case CONV_OP_LOOP:
		*to = end + (uint64_t)op->immediate;
		return loops(machine, op, *flags) ? BRANCHES : FALLS_THROUGH;
	case CONV_OP_JUMP_INDIRECT:
		return branches_if(read_source(machine, op, 8, to));
	case CONV_OP_CALL:
		*to = end + (uint64_t)op->immediate;
		return branches_if(push(machine, end));
	case CONV_OP_CALL_INDIRECT:
		return branches_if(read_source(machine, op, 8, to) && push(machine, end));
	case CONV_OP_RETURN:
		if (!pop(machine, to))
			return FAILS;
		registers[CONV_RSP] += (uint64_t)op->immediate;
		return BRANCHES;
	default:
		return stays_if(run_rare(machine, op, flags));
	}
}

CONV_INLINE struct conv_block *block_at(struct conv_lookahead *machine, uint64_t position,
					uint32_t *guess)
{
	struct conv_block *block =
		conv_blocks_find(&machine->blocks, position, machine->shadow.epoch, guess);
	if (LIKELY(block))
		return block;
	conv_vectors_park(&machine->vectors);
	return conv_blocks_get(&machine->blocks, &machine->shadow, position, guess);
}

/* In a large program, waiting for blocks to arrive from memory takes longer than running them. */
CONV_INLINE void prefetch(struct conv_blocks *blocks, uint32_t offset)
{
	__builtin_prefetch(blocks->space + offset);
	__builtin_prefetch(blocks->space + offset + 64);
}

/* A function has many callers, so the one that it returns to knows best what comes next. */
CONV_INLINE uint32_t *next_guess(struct conv_blocks *blocks, struct conv_block *block,
				 const struct conv_op *op, enum outcome outcome)
{
	if (op->kind == CONV_OP_RETURN) {
		uint32_t caller = blocks->callers[--blocks->call_depth % CONV_CALLERS];
		return &conv_block_at(blocks, caller)->successors[0];
	}
	if (op->kind == CONV_OP_CALL || op->kind == CONV_OP_CALL_INDIRECT)
		blocks->callers[blocks->call_depth++ % CONV_CALLERS] =
			(uint32_t)((uint8_t *)block - blocks->space);
	return &block->successors[outcome == BRANCHES];
}

CONV_KEEPS_VECTORS struct conv_lookahead_run conv_lookahead_run(struct conv_lookahead *lookahead,
								uint64_t insn_limit,
								struct conv_branch *branches,
								size_t capacity)
{
	enum conv_run_end reason = CONV_RUN_BLOCKED;
	uint64_t insn_count = 0;
	size_t branch_count = 0;
	uint64_t position = lookahead->position;
	uint16_t flags = lookahead->flags;
	uint32_t first_guess = 0;
	uint32_t *guess = &first_guess;
	for (;;) {
		if (branch_count == capacity || insn_count >= insn_limit) {
			reason = branch_count == capacity ? CONV_RUN_OUT_OF_ROOM
							  : CONV_RUN_OUT_OF_INSNS;
			break;
		}
		struct conv_block *block = block_at(lookahead, position, guess);
		if (!block)
			break;
		prefetch(&lookahead->blocks, block->successors[0]);
		prefetch(&lookahead->blocks, block->successors[1]);
		lookahead->registers[CONV_BLOCK_START] = position;
		uint64_t end = position + block->size;
		uint64_t to = 0;
		const struct conv_op *op = block->ops;
		enum outcome outcome;
		while ((outcome = run_op(lookahead, op, &flags, end, &to)) == STAYS)
			op++;
		insn_count += (size_t)(op - block->ops);
		if (outcome == FAILS) {
			if (op->kind == CONV_OP_SYSCALL)
				reason = CONV_RUN_AT_SYSCALL;
			while (op > block->ops)
				position += (--op)->length;
			break;
		}
		insn_count += op->kind != CONV_OP_GO_ON;
		position = outcome == BRANCHES ? to : end;
		guess = next_guess(&lookahead->blocks, block, op, outcome);
		if (outcome == BRANCHES) {
			struct conv_branch *branch = &branches[branch_count++];
			branch->from = end - op->length;
			branch->to = to;
			branch->flags = 0;
		}
	}
	conv_vectors_park(&lookahead->vectors);
	lookahead->position = position;
	lookahead->flags = flags;
	return (struct conv_lookahead_run){ reason, insn_count, branch_count };
}
