#include "record/lookahead/rare.h"

#include <cpuid.h>

/* Places in RFLAGS. */
enum {
	LOW_FLAGS = 0xd5,
	ALWAYS_SET = 1 << 1,
	INTERRUPTS_ENABLED = 1 << 9,
	DIRECTION = 1 << 10,
	OVERFLOW_SHIFT = 11,
	OTHER_WRITABLE_FLAGS = DIRECTION | 1 << 14 | 1 << 18 | 1 << 21,
};

enum cost {
	ITEM_COST = 16,
	/* A virtual machine traps CPUID. */
	IDENTIFY_COST = CONV_ALLOWANCE / 64,
	/* No other thread writes to the copy, so a wait for one would never end. */
	PAUSE_COST = CONV_ALLOWANCE / 40,
};

enum string_opcode {
	MOVS = 0xa4,
	CMPS = 0xa6,
	STOS = 0xaa,
	LODS = 0xac,
	SCAS = 0xae,
};

uint64_t conv_get_flags(const struct conv_lookahead *machine)
{
	return machine->other_flags | ALWAYS_SET | INTERRUPTS_ENABLED |
	       (machine->flags >> 8 & LOW_FLAGS) |
	       (uint64_t)(machine->flags & CONV_OVERFLOW) << OVERFLOW_SHIFT;
}

void conv_set_flags(struct conv_lookahead *machine, uint64_t flags)
{
	machine->flags = (uint16_t)((flags & LOW_FLAGS) << 8 | (flags >> OVERFLOW_SHIFT & 1));
	machine->other_flags = flags & OTHER_WRITABLE_FLAGS;
}

static bool spend(struct conv_lookahead *machine, uint64_t cost)
{
	if (cost > machine->allowance)
		return false;
	machine->allowance -= cost;
	return true;
}

static bool push(struct conv_lookahead *machine, uint64_t value)
{
	machine->registers[CONV_RSP] -= sizeof(value);
	return conv_shadow_write(&machine->shadow, machine->registers[CONV_RSP], &value,
				 sizeof(value));
}

static bool pop(struct conv_lookahead *machine, uint64_t *value)
{
	uint64_t top = machine->registers[CONV_RSP];
	machine->registers[CONV_RSP] += sizeof(*value);
	return conv_shadow_read(&machine->shadow, top, value, sizeof(*value));
}

/* Runs a native op with only bytes `start` to `end` of its operand present, at `operand`. */
CONV_KEEPS_VECTORS __attribute__((noinline)) static bool run_on_part(struct conv_lookahead *machine,
								     const struct conv_op *op,
								     uint8_t *operand, size_t start,
								     size_t end)
{
	uint64_t runtime_addr = conv_address(machine, op) + start;
	if (!conv_shadow_read(&machine->shadow, runtime_addr, operand + start, end - start))
		return false;
	bool has_run = conv_run_stub(machine, op, operand, &machine->flags);
	conv_vectors_park(&machine->vectors);
	return has_run &&
	       (!(op->traits & CONV_WRITES) ||
		conv_shadow_write(&machine->shadow, runtime_addr, operand + start, end - start));
}

/*
 * A masked operand may reach into a page that the thread never touches, and that we must not read.
 * With a guard in the place of that page, the processor tells whether it is needed.
 */
static bool run_native(struct conv_lookahead *machine, const struct conv_op *op)
{
	struct conv_host *host = &machine->host;
	size_t size = op->memory_size;
	size_t offset = conv_address(machine, op) % CONV_PAGE_SIZE;
	size_t split = CONV_PAGE_SIZE - offset;
	bool is_masked = op->traits & CONV_MASKED;
	if (is_masked && split < size &&
	    (run_on_part(machine, op, host->guarded + offset, 0, split) ||
	     run_on_part(machine, op, host->low_guard + offset, split, size)))
		return true;
	size_t misalignment = offset % CONV_VECTOR_SIZE;
	return run_on_part(machine, op, host->guarded + misalignment, 0, size) ||
	       (is_masked && run_on_part(machine, op, host->low_guard + misalignment, 0, 0));
}

/* XSAVE and XRSTOR get only the components that we have a copy of. */
static bool move_state(struct conv_lookahead *machine, const struct conv_op *op)
{
	uint64_t *registers = machine->registers;
	uint64_t rax = registers[CONV_RAX];
	uint64_t rdx = registers[CONV_RDX];
	/* The address may depend on the two registers. */
	struct conv_op fixed = *op;
	uint64_t block_start = registers[CONV_BLOCK_START];
	registers[CONV_BLOCK_START] = conv_address(machine, op);
	fixed.base = CONV_BLOCK_START;
	fixed.index = CONV_ZERO;
	fixed.displacement = 0;
	fixed.traits &= CONV_HAS_MEMORY | CONV_WRITES | CONV_MASKED;
	registers[CONV_RAX] &= machine->vectors.present;
	registers[CONV_RDX] = 0;
	bool has_run = run_native(machine, &fixed);
	registers[CONV_BLOCK_START] = block_start;
	registers[CONV_RAX] = rax;
	registers[CONV_RDX] = rdx;
	return has_run;
}

/* Copies or fills upwards, many items at a time. */
static bool move_in_bulk(struct conv_lookahead *machine, size_t width, bool copies)
{
	uint64_t *registers = machine->registers;
	uint8_t bytes[CONV_PAGE_SIZE];
	if (!spend(machine, conv_saturating_multiply(registers[CONV_RCX], width)))
		return false;
	size_t size = registers[CONV_RCX] * width;
	for (size_t i = 0; !copies && i < CONV_MIN(size, sizeof(bytes)); i += sizeof(uint64_t)) {
		uint64_t spread = UINT64_MAX / conv_low_bytes(UINT64_MAX, width);
		uint64_t pattern = conv_low_bytes(registers[CONV_RAX], width) * spread;
		memcpy(bytes + i, &pattern, sizeof(pattern));
	}
	for (size_t part; size > 0; size -= part) {
		size_t rest = CONV_PAGE_SIZE - registers[CONV_RDI] % CONV_PAGE_SIZE;
		part = CONV_MIN(size, CONV_MAX(rest - rest % width, width));
		if ((copies &&
		     !conv_shadow_read(&machine->shadow, registers[CONV_RSI], bytes, part)) ||
		    !conv_shadow_write(&machine->shadow, registers[CONV_RDI], bytes, part))
			return false;
		registers[CONV_RSI] += copies ? part : 0;
		registers[CONV_RDI] += part;
	}
	registers[CONV_RCX] = 0;
	return true;
}

/* At the top of a register, the operands give the right flags, but for the two of the low byte. */
static uint16_t flags_of_comparison(uint64_t left, uint64_t right, size_t width)
{
	enum {
		OF_LOW_BYTE = CONV_PARITY | 1 << 12
	};
	uint16_t high;
	uint16_t low;
	size_t excess = 64 - 8 * width;
	__asm__("cmp %2, %1" CONV_CAPTURE_FLAGS
		: "=a"(high)
		: "r"(left << excess), "r"(right << excess)
		: "cc");
	__asm__("cmp %2, %1" CONV_CAPTURE_FLAGS : "=a"(low) : "r"(left), "r"(right) : "cc");
	return (high & ~OF_LOW_BYTE) | (low & OF_LOW_BYTE);
}

static bool run_string_item(struct conv_lookahead *machine, enum string_opcode opcode, size_t width)
{
	uint64_t *registers = machine->registers;
	uint64_t step = machine->other_flags & DIRECTION ? -width : width;
	uint64_t item = registers[CONV_RAX];
	if (opcode != STOS && opcode != SCAS) {
		if (!conv_shadow_read(&machine->shadow, registers[CONV_RSI], &item, width))
			return false;
		registers[CONV_RSI] += step;
	}
	if (opcode == LODS) {
		conv_set_register(&registers[CONV_RAX], item, width);
		return true;
	}
	uint64_t runtime_addr = registers[CONV_RDI];
	registers[CONV_RDI] += step;
	if (opcode == MOVS || opcode == STOS)
		return conv_shadow_write(&machine->shadow, runtime_addr, &item, width);
	uint64_t other = 0;
	if (!conv_shadow_read(&machine->shadow, runtime_addr, &other, width))
		return false;
	machine->flags = flags_of_comparison(item, other, width);
	return true;
}

static bool run_string(struct conv_lookahead *machine, const struct conv_op *op)
{
	uint64_t *registers = machine->registers;
	enum string_opcode opcode = op->variant & ~1;
	size_t width = op->string.width;
	if (!op->string.repeat_prefix)
		return run_string_item(machine, opcode, width);
	bool rereads = registers[CONV_RDI] - registers[CONV_RSI] <
		       CONV_MIN(registers[CONV_RCX] * width, CONV_PAGE_SIZE);
	if (!(machine->other_flags & DIRECTION) && (opcode == STOS || (opcode == MOVS && !rereads)))
		return move_in_bulk(machine, width, opcode == MOVS);
	while (registers[CONV_RCX] > 0) {
		if (!spend(machine, ITEM_COST) || !run_string_item(machine, opcode, width))
			return false;
		registers[CONV_RCX]--;
		bool is_equal = machine->flags & CONV_IS_ZERO;
		if ((opcode == CMPS || opcode == SCAS) &&
		    is_equal != (op->string.repeat_prefix == CONV_REPEAT))
			break;
	}
	return true;
}

/* Returns a bit for each item, and clears the mask as the instruction does. */
static uint64_t take_mask(struct conv_vectors *vectors, const struct conv_op *op)
{
	if (op->items.has_mask_register)
		return conv_vectors_take_mask(vectors, op->source);
	static const uint8_t zeros[CONV_VECTOR_SIZE];
	uint8_t signs[CONV_VECTOR_SIZE];
	conv_vectors_get(vectors, op->source, signs);
	conv_vectors_set(vectors, op->source, zeros);
	uint64_t mask = 0;
	for (size_t i = 0; i < op->items.count; i++)
		mask |= (uint64_t)(signs[(i + 1) * op->items.width - 1] >> 7) << i;
	return mask;
}

static bool gather_or_scatter(struct conv_lookahead *machine, const struct conv_op *op)
{
	struct conv_vectors *vectors = &machine->vectors;
	if (!conv_vectors_open(vectors, op->items.has_mask_register))
		return false;
	uint8_t data[CONV_VECTOR_SIZE];
	uint8_t indexes[CONV_VECTOR_SIZE + sizeof(uint64_t)] = { 0 };
	conv_vectors_get(vectors, op->target, data);
	conv_vectors_get(vectors, op->index, indexes);
	uint64_t mask = take_mask(vectors, op);
	size_t width = op->items.width;
	bool gathers = op->kind == CONV_OP_GATHER;
	for (size_t i = 0; i < op->items.count; i++) {
		uint64_t index;
		memcpy(&index, indexes + i * op->items.index_width, sizeof(index));
		uint64_t runtime_addr = conv_offset_address(
			machine, op, conv_sign_extend(index, op->items.index_width) << op->scale);
		uint8_t *item = data + i * width;
		if ((mask >> i & 1) &&
		    !(gathers ? conv_shadow_read(&machine->shadow, runtime_addr, item, width)
			      : conv_shadow_write(&machine->shadow, runtime_addr, item, width)))
			return false;
	}
	if (gathers) {
		memset(data + op->items.count * width, 0, sizeof(data) - op->items.count * width);
		conv_vectors_set(vectors, op->target, data);
	}
	return true;
}

static bool test_bit(struct conv_lookahead *machine, const struct conv_op *op)
{
	enum {
		BTS = 0xab,
		BTR = 0xb3
	};
	int64_t number = (int64_t)conv_sign_extend(machine->registers[op->source], op->items.width);
	uint64_t runtime_addr = conv_address(machine, op) + (uint64_t)(number >> 3);
	uint8_t bit = 1 << (number & 7);
	uint8_t byte;
	if (!conv_shadow_read(&machine->shadow, runtime_addr, &byte, 1))
		return false;
	machine->flags = (machine->flags & ~CONV_CARRY) | (byte & bit ? CONV_CARRY : 0);
	byte = op->variant == BTS ? byte | bit : op->variant == BTR ? byte & ~bit : byte ^ bit;
	return !(op->traits & CONV_WRITES) ||
	       conv_shadow_write(&machine->shadow, runtime_addr, &byte, 1);
}

static bool load_accumulator(struct conv_lookahead *machine, uint64_t runtime_addr, size_t width)
{
	uint64_t value = 0;
	if (!conv_shadow_read(&machine->shadow, runtime_addr, &value, width))
		return false;
	conv_set_register(&machine->registers[CONV_RAX], value, width);
	return true;
}

/* The address is split like the constant of CONV_OP_MOVE_WIDE, and `source` holds the width. */
static bool move_absolute(struct conv_lookahead *machine, const struct conv_op *op)
{
	uint64_t absolute = (uint64_t)op->displacement << 32 | (uint32_t)op->immediate;
	uint64_t runtime_addr =
		conv_offset_address(machine, op, absolute - (uint64_t)op->displacement);
	if (op->variant & 2)
		return conv_shadow_write(&machine->shadow, runtime_addr,
					 &machine->registers[CONV_RAX], op->source);
	return load_accumulator(machine, runtime_addr, op->source);
}

static bool enter(struct conv_lookahead *machine, const struct conv_op *op)
{
	uint64_t *registers = machine->registers;
	if (!push(machine, registers[CONV_RBP]))
		return false;
	uint64_t frame = registers[CONV_RSP];
	for (size_t level = 1; level <= op->variant; level++) {
		uint64_t outer = frame;
		if ((level < op->variant &&
		     !conv_shadow_read(&machine->shadow,
				       registers[CONV_RBP] - level * sizeof(outer), &outer,
				       sizeof(outer))) ||
		    !push(machine, outer))
			return false;
	}
	registers[CONV_RBP] = frame;
	registers[CONV_RSP] -= (uint64_t)op->immediate;
	return true;
}

static bool identify(struct conv_lookahead *machine)
{
	uint64_t *registers = machine->registers;
	if (!spend(machine, IDENTIFY_COST))
		return false;
	uint32_t eax;
	uint32_t ebx;
	uint32_t ecx;
	uint32_t edx;
	__cpuid_count((uint32_t)registers[CONV_RAX], (uint32_t)registers[CONV_RCX], eax, ebx, ecx,
		      edx);
	registers[CONV_RAX] = eax;
	registers[CONV_RBX] = ebx;
	registers[CONV_RCX] = ecx;
	registers[CONV_RDX] = edx;
	return true;
}

bool conv_run_rare(struct conv_lookahead *machine, const struct conv_op *op)
{
	uint64_t value;
	switch (op->kind) {
	case CONV_OP_NATIVE:
		return run_native(machine, op);
	case CONV_OP_MOVE_STATE:
		return move_state(machine, op);
	case CONV_OP_STRING:
		return run_string(machine, op);
	case CONV_OP_GATHER:
	case CONV_OP_SCATTER:
		return gather_or_scatter(machine, op);
	case CONV_OP_TEST_BIT:
		return test_bit(machine, op);
	case CONV_OP_MOVE_ABSOLUTE:
		return move_absolute(machine, op);
	case CONV_OP_TRANSLATE:
		value = (uint8_t)machine->registers[CONV_RAX];
		return load_accumulator(machine, conv_offset_address(machine, op, value), 1);
	case CONV_OP_POP_TO_MEMORY:
		return pop(machine, &value) &&
		       conv_shadow_write(&machine->shadow, conv_address(machine, op), &value,
					 sizeof(value));
	case CONV_OP_PUSH_FLAGS:
		return push(machine, conv_get_flags(machine));
	case CONV_OP_POP_FLAGS:
		if (!pop(machine, &value))
			return false;
		conv_set_flags(machine, value);
		return true;
	case CONV_OP_SET_DIRECTION:
		machine->other_flags &= ~(uint64_t)DIRECTION;
		machine->other_flags |= op->variant & 1 ? DIRECTION : 0;
		return true;
	case CONV_OP_ENTER:
		return enter(machine, op);
	case CONV_OP_PAUSE:
		return spend(machine, PAUSE_COST);
	case CONV_OP_IDENTIFY:
		return identify(machine);
	default:
		return false;
	}
}
