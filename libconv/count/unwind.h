/*
 * Finds the calling context of each range and branch of a sample. Its call stack belongs to the
 * newest branch; undoing the branches one by one gives the stacks of the older ones.
 */
#ifndef CONV_COUNT_UNWIND_H
#define CONV_COUNT_UNWIND_H

#include "binary/code/disassembler.h"
#include "counts/shift.h"

struct conv_caller {
	uint32_t call_offset; /* or CONV_OFFSET_EXTERNAL */
	uint32_t context;     /* of the code that it called */
};

/* It serves one thread. Zero it and set the members above the gap. */
struct conv_unwinder {
	struct conv_disassembler *disassembler;
	struct conv_shift shift;       /* from the samples' offsets to those of its binary */
	struct conv_contexts *results; /* whole only after conv_unwinder_flush */

	struct conv_contexts recent; /* never folded, since unwinding needs the real chains */
	struct conv_table facts;     /* the disassembler's answers so far */
	struct conv_table verdicts;
	CONV_VECTOR(struct conv_caller) callers; /* outermost first */
	CONV_VECTOR(uint32_t) spliced;		 /* the sample at hand, without its thunks */
	struct conv_error *error;
};

void conv_unwinder_deinit(struct conv_unwinder *unwinder);

struct conv_error *conv_unwind(struct conv_unwinder *unwinder,
			       const struct conv_stack_sample *sample);

struct conv_error *conv_unwinder_flush(struct conv_unwinder *unwinder);

#endif
