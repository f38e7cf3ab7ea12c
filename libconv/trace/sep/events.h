/* The events of a SEP trace, as triggers. */
#ifndef CONV_TRACE_SEP_EVENTS_H
#define CONV_TRACE_SEP_EVENTS_H

#include "trace/sep/container.h"

/*
 * Adds a trigger for each event. `triggers` goes from the key that samples carry to the trigger
 * plus one. On a hybrid CPU each kind of core has its own, with the same name and its own period.
 */
struct conv_error *conv_sep_events_read(struct conv_sep_file *file, struct conv_table *triggers);

/* Adds a trigger for a key that the file does not describe, so that its samples stay apart. */
struct conv_error *conv_sep_event_add_unnamed(struct conv_trace *trace, struct conv_table *triggers,
					      uint32_t key);

#endif
