#include "fail.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail(const char *action, const char *subject)
{
	fprintf(stderr, "tracer: cannot %s %s: %s\n", action, subject, strerror(errno));
	exit(TRACER_FAILURE);
}

void *resize(void *memory, size_t size)
{
	void *resized = realloc(memory, size);
	if (!resized)
		fail("allocate", "memory");
	return resized;
}
