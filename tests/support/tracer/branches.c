#include "branches.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "tracee.h"

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_RET:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return INSTRUCTION_BRANCH;
	case ZYDIS_CATEGORY_COND_BR:
		return INSTRUCTION_CONDITIONAL_BRANCH;
	case ZYDIS_CATEGORY_SYSCALL:
		return INSTRUCTION_SYSTEM_CALL;
	default:
		return INSTRUCTION_OTHER;
	}
}

struct instruction instruction_read(pid_t tid, uint64_t runtime_addr)
{
	uint64_t words[2];
	size_t count = tracee_read(tid, runtime_addr, words, 2);

	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

	struct instruction instruction = { .runtime_addr = runtime_addr };
	ZydisDecodedInstruction decoded;
	ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, NULL, words,
							  count * sizeof(words[0]), &decoded);
	if (ZYAN_SUCCESS(status)) {
		instruction.length = decoded.length;
		instruction.kind = kind_of(&decoded);
	}
	return instruction;
}

bool instruction_branched(const struct instruction *instruction, uint64_t next_runtime_addr)
{
	if (instruction->kind == INSTRUCTION_CONDITIONAL_BRANCH)
		return next_runtime_addr != instruction->runtime_addr + instruction->length;
	return instruction->kind == INSTRUCTION_BRANCH;
}

void branch_stack_push(struct branch_stack *stack, struct branch branch, unsigned depth)
{
	if (stack->count < depth)
		stack->count++;
	memmove(stack->entries + 1, stack->entries, (stack->count - 1) * sizeof(branch));
	stack->entries[0] = branch;
}
