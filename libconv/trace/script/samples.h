/* One sample, which may take several lines: columns, call chain, source lines, branches. */
#ifndef CONV_TRACE_SCRIPT_SAMPLES_H
#define CONV_TRACE_SCRIPT_SAMPLES_H

#include "trace/script/branches.h"
#include "trace/script/columns.h"
#include "trace/script/tasks.h"
#include "trace/script/triggers.h"

struct conv_script_samples {
	struct conv_trace *trace;
	struct conv_lines *lines;
	struct conv_script_tasks *tasks;
	struct conv_script_triggers *triggers;

	/* Of the last sample. The texts in `columns` are gone by the time it is returned. */
	struct conv_script_columns columns;
	struct conv_buffer comm;
	struct conv_branches branches;
	struct conv_scan later_branches; /* the end of the current line, not yet read */
	CONV_VECTOR(struct conv_script_frame) frames;
	CONV_VECTOR(uint64_t) call_chain;

	/* Whether lines that hold only an address are a call chain, rather than samples. */
	bool has_met_lone_address;
	bool lone_addresses_are_frames;
	unsigned int stacks_checked;
	bool warned_of_cut_chain;
};

void conv_script_samples_deinit(struct conv_script_samples *samples);

/*
 * Reads the sample that begins at the current line, as far as its first branch. Sets all of `event`
 * but its moment.
 */
struct conv_error *conv_script_sample_read(struct conv_script_samples *samples,
					   struct conv_event *event);

#endif
