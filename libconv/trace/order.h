/*
 * Puts a trace's events in the order of time, in one pass and bounded memory. perf marks a round
 * each time it has emptied every CPU's buffer, so an event has to wait for at most two.
 */
#ifndef CONV_TRACE_ORDER_H
#define CONV_TRACE_ORDER_H

#include "trace/trace.h"

struct conv_held_event {
	struct conv_moment moment;
	const struct conv_event *event;
};

struct conv_event_batch {
	const struct conv_held_event *events; /* oldest first */
	size_t count;
	bool is_last;
};

/* Zero it and set `trace`, on which a pass has been started. */
struct conv_order {
	struct conv_trace *trace;

	CONV_VECTOR(struct conv_held_event) held;
	size_t released; /* the first of `held`, given out as the latest batch */
	struct conv_arena this_round;
	struct conv_arena last_round;
	struct conv_moment newest;
	bool has_markers;
};

void conv_order_deinit(struct conv_order *order);

/* The batch lives until the next call. An event that is over two rounds late is in a later one. */
struct conv_error *conv_order_next(struct conv_order *order, struct conv_event_batch *batch);

#endif
