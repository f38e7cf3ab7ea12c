/* Text that is put together without allocating or locking, as a signal handler must. */
#ifndef CMD_FIXED_TEXT_H
#define CMD_FIXED_TEXT_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is empty. What does not fit is left out. A pipe takes all of it in one write. */
struct fixed_text {
	char bytes[PIPE_BUF]; /* terminated */
	size_t size;
};

void fixed_text_add(struct fixed_text *text, const char *more);
void fixed_text_add_number(struct fixed_text *text, uint64_t number);

/* Adds printable ASCII as a JSON string, with its quotes. */
void fixed_text_add_json(struct fixed_text *text, const char *more);

#endif
