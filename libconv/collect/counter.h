/* Adds samples to the counts of the modules that they touch: the converter's inner loop. */
#ifndef CONV_COLLECT_COUNTER_H
#define CONV_COLLECT_COUNTER_H

#include "counts/set.h"
#include "process/tree.h"

/* The processes seen in a module. */
struct conv_process_set {
	struct conv_table indexes;
	const struct conv_process *latest; /* saves a look-up for most samples */
};

/* One module under one trigger, while counting. */
struct conv_tally {
	const struct conv_module *module;
	uint32_t trigger;
	struct conv_counts counts;
	struct conv_sample_counts samples;
	struct conv_process_set processes_by_address;
	struct conv_process_set processes_by_branches;

	uint64_t sample_number; /* of the latest stack that touched the module */
	/* In that stack, the source of the last branch seen: where the next range ends. */
	uint32_t range_end;
};

/* A zeroed counter is empty. */
struct conv_counter {
	CONV_VECTOR(struct conv_tally *) tallies;
	struct conv_table tally_by_key;
	uint64_t sample_number;
	struct conv_arena arena;
};

void conv_counter_deinit(struct conv_counter *counter);

/* Each sets `is_mapped` to whether the sample touched any module. */
struct conv_error *conv_counter_add_address(struct conv_counter *counter,
					    const struct conv_view *view,
					    const struct conv_sample *sample, bool *is_mapped);
struct conv_error *conv_counter_add_branches(struct conv_counter *counter,
					     const struct conv_view *view,
					     const struct conv_sample *sample, bool *is_mapped);

bool conv_process_set_add(struct conv_process_set *set, const struct conv_process *process);

#endif
