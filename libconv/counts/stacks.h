/*
 * Samples with a call stack and branches, as one module sees them. Only the module's instructions
 * say which branches are calls and returns, so without those the samples are kept whole.
 */
#ifndef CONV_COUNTS_STACKS_H
#define CONV_COUNTS_STACKS_H

#include "base/strings.h"

/* Frames beyond the innermost so many are left out. */
enum {
	CONV_STACK_FRAMES_MAX = 512
};

struct conv_stack_sample {
	/*
	 * The frames, leaf first, then the source and target of each branch, newest first. There is
	 * at least one of each. Any may be CONV_OFFSET_EXTERNAL.
	 */
	const uint32_t *offsets;
	uint32_t frame_count;
	uint32_t branch_count;
	uint64_t samples; /* that it stands for */
	uint64_t weight;  /* of each of its branches and ranges */
};

struct conv_stack_samples CONV_VECTOR_OF(struct conv_stack_sample);

static inline size_t conv_stack_offset_count(const struct conv_stack_sample *sample)
{
	return sample->frame_count + 2 * (size_t)sample->branch_count;
}

/* Each distinct sample once. Zeroed, it is empty. */
struct conv_stacks {
	struct conv_stack_samples all;
	struct conv_strings keys; /* numbered like `all`, whose offsets they hold */
	CONV_VECTOR(uint32_t) key;
};

void conv_stacks_deinit(struct conv_stacks *stacks);

/* These three give false if out of memory. */
bool conv_stacks_add(struct conv_stacks *stacks, const struct conv_stack_sample *sample);
bool conv_stacks_merge(struct conv_stacks *stacks, const struct conv_stacks *other);

/* Fills an empty vector, in an order that depends only on the samples. */
bool conv_stacks_sorted(const struct conv_stacks *stacks, struct conv_stack_samples *sorted);

uint64_t conv_stacks_sample_count(const struct conv_stacks *stacks);

#endif
