/*
 * What was counted in one module for one event, by file offset. This is the pipeline's main seam:
 * nothing after it knows of processes or trace formats.
 */
#ifndef CONV_COUNTS_COUNTS_H
#define CONV_COUNTS_COUNTS_H

#include "base/error.h"
#include "base/offset_kind.h"
#include "counts/contexts.h"
#include "counts/stacks.h"
#include "counts/triples.h"

/* In bytes. */
enum {
	CONV_RELAY_RUN_MAX = 4, /* before the branch that passes control on: a fence or a move */
	CONV_RETPOLINE_CALL_MAX = 32,
	CONV_RETPOLINE_STORE_SIZE = 4,
	/* Where Linux tracks the depth of calls, a shift comes first, and the call skips one byte.
	 */
	CONV_DEPTH_SHIFT_MAX = 10,
	CONV_DEPTH_CALL_DISTANCE = 6,
	CONV_RETURN_THUNK_RUN_MAX = 12,
};

/*
 * A retpoline may go on through return thunks, which only the binary can tell from short callees.
 * So the next few branches are relays too: the nth has its source n bytes into the call.
 */
enum {
	CONV_RELAY_HOPS_MAX = 3
};

/* Zeroed counts are empty. */
struct conv_counts {
	enum conv_offset_kind offset_kind;
	/*
	 * What recordings gave. The next four members are derived from these, and may hold more:
	 * text counts and counts files before version 3 have no triples.
	 */
	struct conv_triples triples;
	/* Samples by their own address; the key is the file offset. */
	struct conv_table hits;
	/*
	 * Taken branches that land in the module; the key pairs source and target. The source may
	 * be CONV_OFFSET_EXTERNAL.
	 */
	struct conv_table branches;
	/*
	 * Straight runs from one branch's target to the next branch's source; the key pairs the
	 * first and last instruction, first <= last. Whether the code allows the run is unchecked.
	 */
	struct conv_table ranges;
	/* Runs that were left out because they end before they start. */
	uint64_t backward_ranges;
	/*
	 * Branches to code that passed control on at once, as a thunk does; the key pairs the
	 * source and where control ended up. Whether it is a thunk is unchecked, and it may be
	 * elsewhere.
	 */
	struct conv_table relays;
	/* Of the branches of the triples; the key pairs source and target, and one may be external.
	 */
	struct conv_table mispredictions;

	/* Samples with a call stack count above, and once more in one of these two. */
	struct conv_contexts contexts;
	struct conv_stacks stacks;
};

void conv_counts_deinit(struct conv_counts *counts);

/* How many of the samples with branches had a call stack too. */
uint64_t conv_counts_call_stacks(const struct conv_counts *counts);

/* Adds the hits, branches, ranges and relays of some triples. 0 threads mean one for each CPU. */
struct conv_error *conv_counts_derive(struct conv_counts *counts,
				      const struct conv_triple_list *triples, size_t thread_count);

struct conv_error *conv_counts_merge(struct conv_counts *counts, const struct conv_counts *other);

#endif
