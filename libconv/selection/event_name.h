/* What the names of perf's and SEP's events mean. */
#ifndef CONV_SELECTION_EVENT_NAME_H
#define CONV_SELECTION_EVENT_NAME_H

#include <stdbool.h>

/* From the clock on, these count things ever closer to how often code runs. */
enum conv_event_role {
	CONV_ROLE_OTHER,
	CONV_ROLE_MISPREDICTIONS,
	CONV_ROLE_CLOCK,
	CONV_ROLE_CYCLES,
	CONV_ROLE_INSTRUCTIONS,
	CONV_ROLE_BRANCHES,
	CONV_ROLE_TAKEN_BRANCHES,
};

enum conv_event_role conv_event_role(const char *name);

/*
 * Whether two names differ only in case, kind of core, modifiers and SEP's suffix "_PS", or are
 * those of taken branches on two kinds of core.
 */
bool conv_events_are_alike(const char *a, const char *b);

/* Alike, and at the same privilege levels: the halves of an event on a hybrid CPU, for one. */
bool conv_events_are_same(const char *a, const char *b);

#endif
