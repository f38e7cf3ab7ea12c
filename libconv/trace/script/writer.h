/* Events as the text that `perf script` prints. */
#ifndef CONV_TRACE_SCRIPT_WRITER_H
#define CONV_TRACE_SCRIPT_WRITER_H

#include "base/buffer.h"
#include "trace/event.h"

/*
 * Appends an event as with `-F comm,pid,tid,cpu,time,period,event,ip,brstack --ns` and the task
 * and mmap events shown. `process_name` may be NULL; `trigger_name` is for a sample.
 */
void conv_script_write(struct conv_buffer *text, const struct conv_event *event,
		       const char *process_name, const char *trigger_name);

/* Appends a mapping or a sample as with `-F ip,brstack`, the only form that llvm-profgen reads. */
void conv_script_write_bare(struct conv_buffer *text, const struct conv_event *event);

#endif
