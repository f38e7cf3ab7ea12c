#include "record/lookahead/lookahead.h"

#include "record/lookahead/rare.h"

struct conv_error *conv_lookahead_create(struct conv_lookahead **ret)
{
	struct conv_host *host;
	CONV_TRY(conv_host_create(sizeof(struct conv_lookahead), &host));
	struct conv_lookahead *lookahead = (struct conv_lookahead *)host;
	conv_vectors_init(&lookahead->vectors);
	conv_blocks_init(&lookahead->blocks, host, lookahead->registers);
	*ret = lookahead;
	return NULL;
}

void conv_lookahead_destroy(struct conv_lookahead *lookahead)
{
	if (lookahead)
		conv_host_destroy(&lookahead->host, sizeof(*lookahead));
}

void conv_lookahead_begin(struct conv_lookahead *lookahead, const struct conv_thread_state *state,
			  const struct conv_thread_memory *memory)
{
	memcpy(lookahead->registers, state->registers, sizeof(state->registers));
	lookahead->registers[CONV_FS_BASE] = state->fs_base;
	lookahead->registers[CONV_GS_BASE] = state->gs_base;
	lookahead->position = state->position;
	lookahead->allowance = CONV_ALLOWANCE;
	conv_set_flags(lookahead, state->flags);
	conv_vectors_begin(&lookahead->vectors, memory, state->vector_state_addr);
	conv_shadow_reset(&lookahead->shadow, memory);
}

void conv_lookahead_skip_syscall(struct conv_lookahead *lookahead, uint64_t result)
{
	enum {
		SYSCALL_LENGTH = 2
	};
	lookahead->position += SYSCALL_LENGTH;
	lookahead->registers[CONV_RAX] = result;
	lookahead->registers[CONV_RCX] = lookahead->position;
	lookahead->registers[CONV_R11] = conv_get_flags(lookahead);
}

uint64_t conv_lookahead_position(const struct conv_lookahead *lookahead)
{
	return lookahead->position;
}

uint64_t conv_lookahead_register(const struct conv_lookahead *lookahead, size_t number)
{
	return lookahead->registers[number];
}

bool conv_lookahead_read(struct conv_lookahead *lookahead, uint64_t runtime_addr, void *bytes,
			 size_t size)
{
	return conv_shadow_read(&lookahead->shadow, runtime_addr, bytes, size);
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
	       conv_shadow_read(&lookahead->shadow, frame_addr, &frame, sizeof(frame)) &&
	       frame.return_addr != 0) {
		chain[length++] = frame.return_addr;
		floor = frame_addr + sizeof(frame);
		frame_addr = frame.caller_frame;
	}
	return length;
}
