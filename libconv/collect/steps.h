/*
 * Counts a branch together with the range that follows it, in one look-up instead of two. Few
 * ranges can follow a branch, so there are not many more such steps than branches.
 */
#ifndef CONV_COLLECT_STEPS_H
#define CONV_COLLECT_STEPS_H

#include "counts/counts.h"

struct conv_step_key {
	uint64_t branch;    /* source and target */
	uint32_t range_end; /* or CONV_OFFSET_EXTERNAL */
};

/* Four fit in a cache line. A count that outgrows its 32 bits is passed on early. */
struct conv_step_slot {
	uint64_t branch;
	uint32_t range_end;
	uint32_t count; /* 0 if unused */
};

/* A zeroed table is empty. */
struct conv_steps {
	struct conv_step_slot *slots;
	size_t slot_count; /* 0 or a power of two */
	size_t count;
};

void conv_steps_deinit(struct conv_steps *steps);

/* Moves all that is held into `counts`. Each call that returns bool gives false if out of memory.
 */
bool conv_steps_flush(struct conv_steps *steps, struct conv_counts *counts);

bool conv_steps_merge(struct conv_steps *steps, const struct conv_steps *other,
		      struct conv_counts *counts);

bool conv_steps_add_slowly(struct conv_steps *steps, struct conv_step_key key, uint64_t amount,
			   struct conv_counts *counts);

/* Where the search for a key starts. The table has slots. */
static inline size_t conv_steps_home(const struct conv_steps *steps, struct conv_step_key key)
{
	uint64_t mixed = key.branch * 0x9e3779b97f4a7c15U + key.range_end * 0xc2b2ae3d27d4eb4fU;
	return (mixed >> 40) & (steps->slot_count - 1);
}

/* The slot that holds the key, or the unused one where it belongs. The table has slots. */
static inline struct conv_step_slot *conv_steps_slot(const struct conv_steps *steps,
						     struct conv_step_key key)
{
	for (size_t index = conv_steps_home(steps, key);;
	     index = (index + 1) & (steps->slot_count - 1)) {
		struct conv_step_slot *slot = &steps->slots[index];
		if ((slot->branch == key.branch && slot->range_end == key.range_end) ||
		    slot->count == 0)
			return slot;
	}
}

/* False, changing nothing, if the key is new or the amount does not fit. The table has slots. */
static inline bool conv_steps_add_quickly(const struct conv_steps *steps, struct conv_step_key key,
					  uint64_t amount)
{
	struct conv_step_slot *slot = conv_steps_slot(steps, key);
	if (slot->count == 0 || amount > UINT32_MAX - slot->count)
		return false;
	slot->count += (uint32_t)amount;
	return true;
}

/* What does not fit goes straight to `counts`. */
static inline bool conv_steps_add(struct conv_steps *steps, struct conv_step_key key,
				  uint64_t amount, struct conv_counts *counts)
{
	return (steps->slot_count > 0 && conv_steps_add_quickly(steps, key, amount)) ||
	       conv_steps_add_slowly(steps, key, amount, counts);
}

#endif
