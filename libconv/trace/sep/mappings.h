/*
 * Turns module records, which say when an address stopped meaning something, into map events,
 * which say when it starts to. Of the modules that are loaded at an address and a time, the one
 * that counts is the first to be unloaded, and then the last to have been loaded.
 */
#ifndef CONV_TRACE_SEP_MAPPINGS_H
#define CONV_TRACE_SEP_MAPPINGS_H

#include "trace/sep/modules.h"

struct conv_sep_changes CONV_VECTOR_OF(struct conv_event);

/* The modules of one process, or those that all share. */
struct conv_sep_space {
	const struct conv_sep_module *modules;
	size_t module_count;	 /* at least 1 */
	uint64_t last_ns;	 /* after this, the pid is another process's */
	uint64_t last_sample_ns; /* after this, unloading need not be told */
};

/* Appends an event, at the next position. */
struct conv_error *conv_sep_changes_add(struct conv_sep_changes *changes, struct conv_event event);

struct conv_error *conv_sep_mappings_add(struct conv_sep_changes *changes,
					 const struct conv_trace *trace,
					 const struct conv_sep_space *space);

#endif
