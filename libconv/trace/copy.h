/* Copies of events that outlast the next read. */
#ifndef CONV_TRACE_COPY_H
#define CONV_TRACE_COPY_H

#include "base/arena.h"
#include "trace/event.h"

/* Zero it and set `arena`. */
struct conv_event_copier {
	struct conv_arena *arena;
	size_t size; /* of all that was copied */
	bool out_of_memory;
};

/* The copy and all that it points to live in the arena. */
const struct conv_event *conv_event_copy(struct conv_event_copier *copier, struct conv_event event);

#endif
