/* Hurries the pass without samples through long stretches of them, on several threads. */
#ifndef CONV_TRACE_SCRIPT_SKIM_H
#define CONV_TRACE_SCRIPT_SKIM_H

#include "input/lines.h"

/* Zeroed at the start of a pass. */
struct conv_script_skimmer {
	uint64_t quiet_since; /* the offset of the last record, or of the last attempt */
};

/*
 * Call it between lines. If no record has come for long, it may pass over further lines that hold
 * none, but never the last. Whatever it cannot read is left to the caller.
 */
struct conv_error *conv_script_skim(struct conv_script_skimmer *skimmer, struct conv_lines *lines,
				    size_t thread_count);

#endif
