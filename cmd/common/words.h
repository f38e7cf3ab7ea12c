/* A command line that is being put together. Zeroed, it is empty. */
#ifndef CMD_WORDS_H
#define CMD_WORDS_H

#include "base/arena.h"
#include "base/buffer.h"

/* Running out of memory marks it as failed, so its user checks once. */
struct words {
	CONV_VECTOR(char *) all; /* followed by NULL */
	struct conv_arena arena;
	bool failed;
};

#define AUTO_WORDS CONV_CLEANUP(words_deinit)

void words_deinit(struct words *words);

/* Adds one word. */
CONV_PRINTF(2) void words_add(struct words *words, const char *format, ...);

/* `list` ends in NULL, or is NULL. */
void words_add_list(struct words *words, char *const *list);
#define words_add_each(words, ...) \
	words_add_list(words, (char *const *)(const char *const[]){ __VA_ARGS__, NULL })

bool words_have(const struct words *words, const char *word);

/* Appends them as a shell would need them, with spaces between. */
void words_quote(const struct words *words, struct conv_buffer *text);

#endif
