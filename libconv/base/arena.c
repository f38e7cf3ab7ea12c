#include "base/arena.h"

#include "base/util.h"

enum {
	ALIGNMENT = 8,
	FIRST_BLOCK_SIZE = 4096,
	USUAL_BLOCK_SIZE = 1 << 20
};

struct conv_arena_block {
	struct conv_arena_block *older;
	size_t size;
	_Alignas(ALIGNMENT) char bytes[];
};

void conv_arena_deinit(struct conv_arena *arena)
{
	while (arena->newest) {
		struct conv_arena_block *older = arena->newest->older;
		free(arena->newest);
		arena->newest = older;
	}
	arena->used = 0;
}

void conv_arena_reset(struct conv_arena *arena)
{
	if (!arena->newest)
		return;
	conv_arena_deinit(&(struct conv_arena){ .newest = arena->newest->older });
	arena->newest->older = NULL;
	memset(arena->newest->bytes, 0, arena->used);
	arena->used = 0;
}

static bool add_block(struct conv_arena *arena, size_t least_size)
{
	size_t size = FIRST_BLOCK_SIZE;
	if (arena->newest)
		size = CONV_MIN(2 * arena->newest->size, (size_t)USUAL_BLOCK_SIZE);
	size = CONV_MAX(size, least_size);

	struct conv_arena_block *block = calloc(1, sizeof(*block) + size);
	if (!block)
		return false;
	block->older = arena->newest;
	block->size = size;
	arena->newest = block;
	arena->used = 0;
	return true;
}

void *conv_arena_allocate(struct conv_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 4)
		return NULL;
	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	bool fits = arena->newest && arena->newest->size - arena->used >= size;
	if (!fits && !add_block(arena, size))
		return NULL;
	void *memory = arena->newest->bytes + arena->used;
	arena->used += size;
	return memory;
}

char *conv_arena_copy_text(struct conv_arena *arena, const char *text, size_t length)
{
	char *copy = conv_arena_allocate(arena, length + 1);
	if (copy && length > 0)
		memcpy(copy, text, length);
	return copy;
}
