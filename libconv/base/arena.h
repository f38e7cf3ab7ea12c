/* Memory for things that die together. A zeroed arena is empty. */
#ifndef CONV_BASE_ARENA_H
#define CONV_BASE_ARENA_H

#include <stddef.h>

struct conv_arena {
	struct conv_arena_block *newest;
	size_t used; /* of the newest block */
};

void conv_arena_deinit(struct conv_arena *arena);

/* Ends the life of all that it gave out, and keeps its newest block for reuse. */
void conv_arena_reset(struct conv_arena *arena);

/* Zeroed and aligned for 64-bit integers. NULL if out of memory. */
void *conv_arena_allocate(struct conv_arena *arena, size_t size);

/* A terminated copy of `length` bytes. NULL if out of memory. */
char *conv_arena_copy_text(struct conv_arena *arena, const char *text, size_t length);

#endif
