/* The events that samples name, with what the comments of `perf script --header` say of them. */
#ifndef CONV_TRACE_SCRIPT_TRIGGERS_H
#define CONV_TRACE_SCRIPT_TRIGGERS_H

#include "input/scan.h"
#include "trace/reader.h"

/* Zeroed at first. In files that were joined, each header holds for the samples after it. */
struct conv_script_triggers {
	struct conv_strings keys; /* numbered as the trace's triggers */

	/* Of the current header: */
	struct conv_strings names;
	CONV_VECTOR(uint32_t) indexes; /* numbered as `names` */
	struct conv_trigger common; /* what all its events agree on, for samples that name none */
	size_t described_count;
	bool are_unlike;
	bool has_samples;
};

void conv_script_triggers_deinit(struct conv_script_triggers *triggers);

/* Forgets the header, at the start of a pass. */
void conv_script_triggers_start(struct conv_script_triggers *triggers);

/* Takes note of a comment if it describes an event. */
struct conv_error *conv_script_triggers_describe(struct conv_script_triggers *triggers,
						 struct conv_trace *trace,
						 struct conv_scan comment);

/* Adds the trigger if it is new. `name` is empty for a sample that names none. */
struct conv_error *conv_script_triggers_find(struct conv_script_triggers *triggers,
					     struct conv_trace *trace, struct conv_scan name,
					     uint32_t *index);

#endif
