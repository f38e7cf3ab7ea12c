#include "collect/steps.h"

/* At 16 MiB the table is emptied rather than grown, whatever the number of combinations. */
enum {
	FIRST_SLOT_COUNT = 64,
	SLOT_COUNT_MAX = 1 << 20
};

void conv_steps_deinit(struct conv_steps *steps)
{
	free(steps->slots);
	*steps = (struct conv_steps){ 0 };
}

static struct conv_step_key key_of(const struct conv_step_slot *slot)
{
	return (struct conv_step_key){ slot->branch, slot->range_end };
}

static uint64_t range_of(struct conv_step_key key)
{
	return conv_offset_pair(conv_pair_second(key.branch), key.range_end);
}

static bool grow(struct conv_steps *steps)
{
	struct conv_steps grown = {
		.slot_count = steps->slot_count ? 2 * steps->slot_count : FIRST_SLOT_COUNT,
		.count = steps->count,
	};
	grown.slots = conv_allocate_slots(grown.slot_count, sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < steps->slot_count; i++) {
		if (steps->slots[i].count != 0)
			*conv_steps_slot(&grown, key_of(&steps->slots[i])) = steps->slots[i];
	}
	free(steps->slots);
	*steps = grown;
	return true;
}

static bool pass_on(struct conv_step_key key, uint64_t amount, struct conv_counts *counts)
{
	if (!conv_table_add(&counts->branches, key.branch, amount))
		return false;
	if (key.range_end == CONV_OFFSET_EXTERNAL)
		return true;
	if (conv_pair_second(key.branch) <= key.range_end)
		return conv_table_add(&counts->ranges, range_of(key), amount);
	conv_accumulate(&counts->backward_ranges, amount);
	return true;
}

/* Always inlined, or gcc takes it for a function without effect and drops it. */
__attribute__((always_inline)) static inline void fetch_places(struct conv_step_key key,
							       const struct conv_counts *counts)
{
	__builtin_prefetch(conv_table_home(&counts->branches, key.branch));
	__builtin_prefetch(conv_table_home(&counts->ranges, range_of(key)));
}

bool conv_steps_merge(struct conv_steps *steps, const struct conv_steps *other,
		      struct conv_counts *counts)
{
	/* Keys that arrive in hash order would pile up in a smaller table. */
	while (steps->slot_count < other->slot_count) {
		if (!grow(steps))
			return false;
	}
	for (size_t i = 0; i < other->slot_count; i++) {
		const struct conv_step_slot *slot = &other->slots[i];
		if (slot->count != 0 && !conv_steps_add(steps, key_of(slot), slot->count, counts))
			return false;
	}
	return true;
}

bool conv_steps_flush(struct conv_steps *steps, struct conv_counts *counts)
{
	enum {
		FETCH_AHEAD = 24
	};
	if (steps->count == 0)
		return true;
	if (!conv_table_reserve(&counts->branches, steps->count) ||
	    !conv_table_reserve(&counts->ranges, steps->count))
		return false;
	for (size_t i = 0; i < steps->slot_count; i++) {
		if (i + FETCH_AHEAD < steps->slot_count)
			fetch_places(key_of(&steps->slots[i + FETCH_AHEAD]), counts);
		struct conv_step_slot *slot = &steps->slots[i];
		if (slot->count != 0 && !pass_on(key_of(slot), slot->count, counts))
			return false;
		slot->count = 0;
	}
	steps->count = 0;
	return true;
}

bool conv_steps_add_slowly(struct conv_steps *steps, struct conv_step_key key, uint64_t amount,
			   struct conv_counts *counts)
{
	if (amount > UINT32_MAX)
		return pass_on(key, amount, counts);
	bool is_full = steps->count >= conv_slots_capacity(steps->slot_count);
	if (is_full &&
	    !(steps->slot_count < SLOT_COUNT_MAX ? grow(steps) : conv_steps_flush(steps, counts)))
		return false;

	struct conv_step_slot *slot = conv_steps_slot(steps, key);
	if (slot->count == 0)
		steps->count++;
	else if (!pass_on(key, slot->count, counts))
		return false;
	*slot = (struct conv_step_slot){ key.branch, key.range_end, (uint32_t)amount };
	return true;
}
