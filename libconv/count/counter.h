/* Adds samples to the counts of the modules that they touch: the converter's inner loop. */
#ifndef CONV_COUNT_COUNTER_H
#define CONV_COUNT_COUNTER_H

#include "binary/resolver.h"
#include "count/call_stacks.h"
#include "count/process_set.h"
#include "count/unwind.h"

/* One module under one trigger, while counting. */
struct conv_tally {
	const struct conv_module *module;
	uint32_t trigger;
	uint32_t number;	   /* in the order in which the counter met them */
	struct conv_counts counts; /* whole only once the counter has finished */
	struct conv_sample_counts samples;
	struct conv_sample_counts samples_only_moved;
	uint64_t sightings;
	struct conv_process_set processes_by_address;
	struct conv_process_set processes_by_branches;

	bool is_resolved;
	struct conv_resolution binary;
	struct conv_unwinder unwinder; /* used if it has a disassembler */

	uint64_t sample_number;		   /* of the latest stack that touched the module */
	struct conv_tally *touched_before; /* by that stack */
	bool touched_file;		   /* and not only memory that took its place */
	/* In that stack, the source of the last branch seen: where the next range ends. */
	uint32_t range_end;
	uint32_t entries; /* of that stack, in the module's own code; counted only with a period */
	uint64_t weight;  /* of each of its branches and ranges */
	uint64_t time_us;
};

enum {
	CONV_TRIPLE_BATCH = 512
};

/* A zeroed counter is empty. */
struct conv_counter {
	/* Without one, all of a module is its own code, and call stacks are kept whole. */
	struct conv_resolver *resolver;
	const struct conv_modules *modules; /* needed with a resolver */
	bool uses_call_stacks;
	size_t thread_count; /* for finishing; 0 for one per CPU */
	struct conv_stack_scratch scratch;
	CONV_VECTOR(struct conv_tally *) tallies;
	struct conv_table tally_by_key;
	struct conv_overlaps overlaps; /* of tallies */
	uint64_t sample_number;
	struct conv_tally *last_touched; /* by that stack */
	/* Triples wait here, so that their places in a large table are fetched side by side. */
	struct conv_tally *batch_tally;
	size_t batch_count;
	struct conv_triple batch[CONV_TRIPLE_BATCH];
	struct conv_arena arena;
};

/* As far as the recording has told it. The path lives as long as the modules. */
struct conv_module_identity conv_identify_module(const struct conv_modules *modules,
						 const struct conv_module *module);

void conv_counter_deinit(struct conv_counter *counter);

/*
 * Each sets `is_mapped` to whether the sample touched any module. With a non-zero `period`, counts
 * estimate how often things happened, not how often they were sampled.
 */
struct conv_error *conv_counter_add_address(struct conv_counter *counter,
					    const struct conv_view *view,
					    const struct conv_sample *sample, uint64_t period,
					    bool *is_mapped);
struct conv_error *conv_counter_add_branches(struct conv_counter *counter,
					     const struct conv_view *view,
					     const struct conv_sample *sample, uint64_t period,
					     bool *is_mapped);

/* Says that the stack which has just been added is one of the software recorder's first sightings.
 */
void conv_counter_note_sighting(struct conv_counter *counter, const struct conv_sample *sample);

/* Completes the counts. Call it once, after the last sample and the last merge. */
struct conv_error *conv_counter_finish(struct conv_counter *counter);

/* Adds all that `other` has counted, which may lose its counts. */
struct conv_error *conv_counter_merge(struct conv_counter *counter, struct conv_counter *other);

#endif
