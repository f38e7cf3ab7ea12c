/* The PERF_RECORD_ lines that --show-mmap-events, --show-task-events and their like add. */
#ifndef CONV_TRACE_SCRIPT_RECORDS_H
#define CONV_TRACE_SCRIPT_RECORDS_H

#include "base/buffer.h"
#include "input/lines.h"
#include "trace/trace.h"

/* What the last event points to. Zeroed at first. */
struct conv_script_records {
	struct conv_buffer text;
	struct conv_build_id build_id;
	bool is_from_sep; /* a mapping was written in SEP's way */
};

/* Where the line's record begins, or NULL if it has none. */
const char *conv_script_record_find(struct conv_scan line);

/*
 * Reads the record at `start` in the current line. Sets all of `event` but its moment, with the
 * kind CONV_EVENT_END if the record gives no event.
 */
struct conv_error *conv_script_record_read(struct conv_script_records *records,
					   const struct conv_lines *lines, const char *start,
					   struct conv_recorder_losses *losses,
					   struct conv_event *event);

#endif
