/* The events that samples name, with what the comments of `perf script --header` say of them. */
#ifndef CONV_TRACE_SCRIPT_TRIGGERS_H
#define CONV_TRACE_SCRIPT_TRIGGERS_H

#include "input/scan.h"
#include "trace/reader.h"

/* Zeroed at first. */
struct conv_script_triggers {
	struct conv_strings names; /* numbered as the trace's triggers */
	/* What all events of the header agree on, for samples that name none. */
	struct conv_trigger common;
	size_t described_count; /* in this pass */
};

/* Takes note of a comment if it describes an event. */
struct conv_error *conv_script_triggers_describe(struct conv_script_triggers *triggers,
						 struct conv_trace *trace,
						 struct conv_scan comment);

/* Adds the trigger if it is new. `name` is empty for a sample that names none. */
struct conv_error *conv_script_triggers_find(struct conv_script_triggers *triggers,
					     struct conv_trace *trace, struct conv_scan name,
					     uint32_t *index);

#endif
