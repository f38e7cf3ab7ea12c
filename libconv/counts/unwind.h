/*
 * Finds the calling context of each range and branch of a sample. Its call stack belongs to the
 * newest branch; undoing the branches one by one gives the stacks of the older ones.
 */
#ifndef CONV_COUNTS_UNWIND_H
#define CONV_COUNTS_UNWIND_H

#include "base/error.h"
#include "counts/contexts.h"
#include "counts/stacks.h"

/* What unwinding needs to know of an offset. All is zero where no instruction starts. */
struct conv_insn_facts {
	bool is_insn;
	bool is_call;
	bool is_return;
	bool lacks_frame;	/* in a prologue or epilogue, where frame pointers mislead */
	uint8_t call_length;	/* of the instruction before, if that is a call */
	uint8_t thunk_branches; /* that the thunk which starts here takes; 0 if none does */
};

/* The instructions of one module. Several threads may ask at once. */
struct conv_code_guide {
	struct conv_error *(*describe)(struct conv_code_guide *guide, uint32_t offset,
				       struct conv_insn_facts *ret);
	/* Whether the code can run from the one instruction to the other without a branch. */
	struct conv_error *(*is_straight)(struct conv_code_guide *guide, uint32_t first,
					  uint32_t last, bool *ret);
	uint32_t code_id;
};

struct conv_caller {
	uint32_t call_offset; /* or CONV_OFFSET_EXTERNAL */
	uint32_t context;     /* of the code that it called */
};

/* It serves one thread. Zero it and set the first two members. */
struct conv_unwinder {
	struct conv_code_guide *guide;
	struct conv_contexts *results; /* whole only after conv_unwinder_flush */

	struct conv_contexts recent; /* never folded, since unwinding needs the real chains */
	struct conv_table facts;     /* the guide's answers so far */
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
