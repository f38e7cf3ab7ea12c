/* The branches found at one stop of a thread, cut into samples of the size that hardware gives. */
#ifndef CONV_RECORD_SOFTWARE_BURST_H
#define CONV_RECORD_SOFTWARE_BURST_H

#include "lookahead/lookahead.h"
#include "record/software/mappings.h"

enum {
	/*
	 * A timer favours slow code. Taking the same number of instructions at each stop, and not
	 * of branches, keeps it from also favouring code that has few branches.
	 */
	CONV_BURST_INSNS = 1024,
	CONV_STACK_DEPTH = 32,
	CONV_CALL_CHAIN_MAX = 127,
};

struct conv_burst_sample {
	uint64_t runtime_addr;
	size_t branch_count;
	struct conv_branch branches[CONV_STACK_DEPTH]; /* filled from the end, so newest first */
	size_t call_chain_length;
	uint64_t call_chain[CONV_CALL_CHAIN_MAX];
};

struct conv_burst {
	size_t sample_count;
	struct conv_burst_sample samples[CONV_BURST_INSNS / CONV_STACK_DEPTH + 1];
};

/* Runs a lookahead that has begun. */
void conv_burst_take(struct conv_burst *burst, struct conv_lookahead *lookahead,
		     bool with_call_chains);

bool conv_burst_is_mapped(const struct conv_burst *burst,
			  const struct conv_known_mappings *mappings);

/* `event` has the thread, the time and the period. */
void conv_burst_spool(const struct conv_burst *burst, struct conv_event event,
		      struct conv_spool *spool);

#endif
