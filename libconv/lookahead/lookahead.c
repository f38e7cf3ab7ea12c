#include "lookahead/lookahead.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "lookahead/native.h"
#include "lookahead/shadow.h"

/* A longer string instruction would cost more than all the rest. */
enum {
	STRING_SIZE_MAX = 4096,
	PAGE = 4096
};

enum flag {
	CARRY = 1 << 0,
	PARITY = 1 << 2,
	ZERO = 1 << 6,
	SIGN = 1 << 7,
	DIRECTION = 1 << 10,
	OVERFLOW = 1 << 11
};

enum {
	HASH_SIZE = 4 * CONV_NATIVE_SLOTS,
	HUGE_PAGE = 2 << 20
};

struct conv_lookahead {
	struct conv_native native;
	uint64_t *registers;
	uint64_t position;
	uint64_t segment_bases[3];
	bool has_vectors;
	bool saw_new_code;
	struct conv_shadow memory;
	/*
	 * Plans are indexed like the native slots, and made in turn, so that straight code finds
	 * each next to the last: cache misses are most of what a stop costs. The oldest are
	 * overwritten.
	 */
	size_t slot;
	size_t free_slot;
	uint16_t slot_by_hash[HASH_SIZE];
	struct conv_plan plans[CONV_NATIVE_SLOTS];
};

struct conv_error *conv_lookahead_create(struct conv_lookahead **ret)
{
	size_t size = (sizeof(struct conv_lookahead) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
	struct conv_lookahead *lookahead = aligned_alloc(HUGE_PAGE, size);
	if (!lookahead)
		return conv_error_no_memory();
	madvise(lookahead, size, MADV_HUGEPAGE);
	/* Unlike calloc, this has the kernel supply the pages now, and not while a thread waits. */
	explicit_bzero(lookahead, sizeof(*lookahead));
	struct conv_error *error = conv_native_init(&lookahead->native);
	if (error) {
		free(lookahead);
		return error;
	}
	lookahead->registers = lookahead->native.cpu->registers;
	*ret = lookahead;
	return NULL;
}

void conv_lookahead_destroy(struct conv_lookahead *lookahead)
{
	if (!lookahead)
		return;
	conv_native_deinit(&lookahead->native);
	free(lookahead);
}

void conv_lookahead_begin(struct conv_lookahead *lookahead, pid_t tid,
			  const struct user_regs_struct *registers)
{
	const uint64_t in_order[CONV_REGISTER_COUNT] = {
		registers->rax, registers->rcx, registers->rdx, registers->rbx,
		registers->rsp, registers->rbp, registers->rsi, registers->rdi,
		registers->r8,	registers->r9,	registers->r10, registers->r11,
		registers->r12, registers->r13, registers->r14, registers->r15,
	};
	memcpy(lookahead->registers, in_order, sizeof(in_order));
	lookahead->native.cpu->flags = registers->eflags;
	lookahead->position = registers->rip;
	lookahead->segment_bases[CONV_SEGMENT_FS] = registers->fs_base;
	lookahead->segment_bases[CONV_SEGMENT_GS] = registers->gs_base;
	lookahead->has_vectors = false;
	lookahead->saw_new_code = false;
	conv_shadow_reset(&lookahead->memory, tid);
}

uint64_t conv_lookahead_position(const struct conv_lookahead *lookahead)
{
	return lookahead->position;
}

bool conv_lookahead_saw_new_code(const struct conv_lookahead *lookahead)
{
	return lookahead->saw_new_code;
}

static uint16_t *hashed_slot(struct conv_lookahead *lookahead)
{
	uint64_t position = lookahead->position;
	return &lookahead->slot_by_hash[(position + position / HASH_SIZE * 4099) % HASH_SIZE];
}

/* Comparing the bytes serves every process, and code that is rewritten. */
static inline bool slot_fits(struct conv_lookahead *lookahead, size_t slot)
{
	const struct conv_plan *plan = &lookahead->plans[slot];
	return plan->runtime_addr == lookahead->position && plan->length > 0 &&
	       conv_shadow_holds_code(&lookahead->memory, plan->runtime_addr, plan->bytes,
				      plan->length);
}

static bool make_plan(struct conv_lookahead *lookahead)
{
	uint64_t position = lookahead->position;
	uint8_t code[CONV_INSN_SIZE_MAX];
	size_t size = sizeof(code);
	if (!conv_shadow_read(&lookahead->memory, position, code, size)) {
		size = CONV_MIN(size, PAGE - position % PAGE);
		if (!conv_shadow_read(&lookahead->memory, position, code, size))
			return false;
	}
	lookahead->slot = lookahead->free_slot;
	lookahead->free_slot = (lookahead->free_slot + 1) % CONV_NATIVE_SLOTS;
	*hashed_slot(lookahead) = (uint16_t)lookahead->slot;
	struct conv_plan *plan = &lookahead->plans[lookahead->slot];
	*plan = conv_plan_insn(position, code, size);
	if (plan->action == CONV_ACT_COMPUTE)
		conv_native_prepare(&lookahead->native, lookahead->slot, plan);
	lookahead->saw_new_code = true;
	return true;
}

/* NULL if the code cannot be read. */
static const struct conv_plan *fetch(struct conv_lookahead *lookahead)
{
	lookahead->slot = (lookahead->slot + 1) % CONV_NATIVE_SLOTS;
	if (!slot_fits(lookahead, lookahead->slot)) {
		lookahead->slot = *hashed_slot(lookahead);
		if (!slot_fits(lookahead, lookahead->slot) && !make_plan(lookahead))
			return NULL;
	}
	__builtin_prefetch(&lookahead->plans[(lookahead->slot + 4) % CONV_NATIVE_SLOTS]);
	return &lookahead->plans[lookahead->slot];
}

static uint64_t sum_of(const struct conv_lookahead *lookahead, const struct conv_operand *operand)
{
	uint64_t sum = operand->constant;
	if (operand->base != CONV_NO_REGISTER)
		sum += lookahead->registers[operand->base];
	if (operand->index != CONV_NO_REGISTER)
		sum += lookahead->registers[operand->index] * operand->scale;
	if (operand->wraps_at_32_bits)
		sum = (uint32_t)sum;
	return sum + lookahead->segment_bases[operand->segment];
}

static bool evaluate(struct conv_lookahead *lookahead, const struct conv_operand *operand,
		     uint64_t *value)
{
	*value = sum_of(lookahead, operand);
	return operand->size == 0 ||
	       conv_shadow_read(&lookahead->memory, *value, value, sizeof(*value));
}

static bool push(struct conv_lookahead *lookahead, uint64_t value)
{
	lookahead->registers[CONV_RSP] -= sizeof(value);
	return conv_shadow_write(&lookahead->memory, lookahead->registers[CONV_RSP], &value,
				 sizeof(value));
}

static bool pop(struct conv_lookahead *lookahead, uint64_t *value)
{
	uint64_t top = lookahead->registers[CONV_RSP];
	lookahead->registers[CONV_RSP] += sizeof(*value);
	return conv_shadow_read(&lookahead->memory, top, value, sizeof(*value));
}

static bool load_vectors(struct conv_lookahead *lookahead)
{
	struct iovec state = { lookahead->native.cpu->vector_state, CONV_VECTOR_STATE_SIZE };
	if (!lookahead->has_vectors)
		lookahead->has_vectors = ptrace(PTRACE_GETREGSET, lookahead->memory.tid,
						(long)NT_X86_XSTATE, &state) == 0;
	return lookahead->has_vectors;
}

/* The operand is read even for a store, which may be masked. */
static bool compute(struct conv_lookahead *lookahead, const struct conv_plan *plan)
{
	const struct conv_operand *operand = &plan->operand;
	struct conv_native *native = &lookahead->native;
	uint64_t runtime_addr = sum_of(lookahead, operand);
	if (plan->unit != CONV_UNIT_NONE && !load_vectors(lookahead))
		return false;
	if (operand->size > 0 &&
	    !conv_shadow_read(&lookahead->memory, runtime_addr, native->operand, operand->size))
		return false;
	if (!conv_native_run(native, lookahead->slot, plan->unit))
		return false;
	return !operand->is_written ||
	       conv_shadow_write(&lookahead->memory, runtime_addr, native->operand, operand->size);
}

static bool move_string(struct conv_lookahead *lookahead, const struct conv_plan *plan)
{
	uint64_t *registers = lookahead->registers;
	uint64_t count = plan->repeats ? registers[CONV_RCX] : 1;
	if (count > STRING_SIZE_MAX / plan->width || (lookahead->native.cpu->flags & DIRECTION))
		return false;
	uint64_t item = registers[CONV_RAX];
	for (uint64_t i = 0; i < count; i++) {
		if (plan->action == CONV_ACT_COPY_STRING) {
			if (!conv_shadow_read(&lookahead->memory, registers[CONV_RSI], &item,
					      plan->width))
				return false;
			registers[CONV_RSI] += plan->width;
		}
		if (!conv_shadow_write(&lookahead->memory, registers[CONV_RDI], &item, plan->width))
			return false;
		registers[CONV_RDI] += plan->width;
	}
	if (plan->repeats)
		registers[CONV_RCX] = 0;
	return true;
}

/* Conditions come in pairs, the odd one being the opposite of the even. */
static bool holds(uint8_t condition, uint64_t flags)
{
	bool is_less = !(flags & SIGN) != !(flags & OVERFLOW);
	const bool even_conditions[] = {
		flags & OVERFLOW, flags & CARRY,  flags & ZERO, flags & (CARRY | ZERO),
		flags & SIGN,	  flags & PARITY, is_less,	is_less || (flags & ZERO),
	};
	return even_conditions[condition / 2] != (condition & 1);
}

static enum conv_step go_on(struct conv_lookahead *lookahead, const struct conv_plan *plan,
			    bool succeeded)
{
	if (!succeeded)
		return CONV_STEP_BLOCKED;
	lookahead->position += plan->length;
	return CONV_STEP_PLAIN;
}

static enum conv_step branch(struct conv_lookahead *lookahead, const struct conv_plan *plan)
{
	uint64_t target;
	if (plan->action == CONV_ACT_RETURN) {
		if (!pop(lookahead, &target))
			return CONV_STEP_BLOCKED;
		lookahead->registers[CONV_RSP] += plan->operand.constant;
	} else if (!evaluate(lookahead, &plan->operand, &target)) {
		return CONV_STEP_BLOCKED;
	}
	if (plan->action == CONV_ACT_CALL && !push(lookahead, lookahead->position + plan->length))
		return CONV_STEP_BLOCKED;
	lookahead->position = target;
	return CONV_STEP_BRANCHED;
}

static enum conv_step branch_if(struct conv_lookahead *lookahead, const struct conv_plan *plan,
				bool is_taken)
{
	return is_taken ? branch(lookahead, plan) : go_on(lookahead, plan, true);
}

enum conv_step conv_lookahead_step(struct conv_lookahead *lookahead)
{
	const struct conv_plan *plan = fetch(lookahead);
	uint64_t *registers = lookahead->registers;
	uint64_t value;
	if (!plan)
		return CONV_STEP_BLOCKED;
	switch ((enum conv_action)plan->action) {
	case CONV_ACT_BLOCK:
		break;
	case CONV_ACT_NOTHING:
		return go_on(lookahead, plan, true);
	case CONV_ACT_COMPUTE:
		return go_on(lookahead, plan, compute(lookahead, plan));
	case CONV_ACT_LOAD_ADDRESS:
		value = sum_of(lookahead, &plan->operand);
		registers[plan->target] = plan->width == sizeof(value) ? value : (uint32_t)value;
		return go_on(lookahead, plan, true);
	case CONV_ACT_PUSH:
		return go_on(lookahead, plan,
			     evaluate(lookahead, &plan->operand, &value) && push(lookahead, value));
	case CONV_ACT_POP:
		return go_on(lookahead, plan, pop(lookahead, &registers[plan->target]));
	case CONV_ACT_LEAVE:
		registers[CONV_RSP] = registers[CONV_RBP];
		return go_on(lookahead, plan, pop(lookahead, &registers[CONV_RBP]));
	case CONV_ACT_COPY_STRING:
	case CONV_ACT_FILL_STRING:
		return go_on(lookahead, plan, move_string(lookahead, plan));
	case CONV_ACT_JUMP_IF:
		return branch_if(lookahead, plan,
				 holds(plan->condition, lookahead->native.cpu->flags));
	case CONV_ACT_JUMP_IF_RCX_ZERO:
		return branch_if(lookahead, plan, registers[CONV_RCX] == 0);
	case CONV_ACT_JUMP:
	case CONV_ACT_CALL:
	case CONV_ACT_RETURN:
		return branch(lookahead, plan);
	}
	return CONV_STEP_BLOCKED;
}

size_t conv_lookahead_call_chain(struct conv_lookahead *lookahead, uint64_t *chain, size_t capacity)
{
	size_t length = 0;
	chain[length++] = lookahead->position;
	/* Frames rise through the stack; anything else in the register is not a frame pointer. */
	uint64_t floor = lookahead->registers[CONV_RSP];
	uint64_t frame_addr = lookahead->registers[CONV_RBP];
	struct {
		uint64_t caller_frame;
		uint64_t return_addr;
	} frame;
	while (length < capacity && frame_addr >= floor &&
	       conv_shadow_read(&lookahead->memory, frame_addr, &frame, sizeof(frame)) &&
	       frame.return_addr != 0) {
		chain[length++] = frame.return_addr;
		floor = frame_addr + sizeof(frame);
		frame_addr = frame.caller_frame;
	}
	return length;
}
