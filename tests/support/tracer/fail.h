#ifndef TRACER_FAIL_H
#define TRACER_FAIL_H

#include <stddef.h>

/* The tracer's own failures, told apart from the status of the program it runs. */
enum {
	TRACER_FAILURE = 125
};

/* Prints "cannot ACTION SUBJECT" with errno's text and exits, which kills every traced task. */
_Noreturn void fail(const char *action, const char *subject);

/* realloc that never returns NULL. */
void *resize(void *memory, size_t size);

#endif
