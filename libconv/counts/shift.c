#include "counts/shift.h"

/* A branch may come from outside. All else needs both its ends. */
static bool shift_pair(struct conv_shift shift, bool is_branch, uint64_t *pair)
{
	uint32_t first = conv_shift_offset(shift, conv_pair_first(*pair));
	uint32_t second = conv_shift_offset(shift, conv_pair_second(*pair));
	*pair = conv_offset_pair(first, second);
	return second != CONV_OFFSET_EXTERNAL && (is_branch || first != CONV_OFFSET_EXTERNAL);
}

/* These give false if out of memory. */
static bool shift_hits(struct conv_table *sum, const struct conv_table *hits,
		       struct conv_shift shift)
{
	for (size_t i = 0; i < hits->slot_count; i++) {
		uint32_t offset = conv_shift_offset(shift, hits->slots[i].key);
		if (hits->slots[i].value != 0 && offset != CONV_OFFSET_EXTERNAL &&
		    !conv_table_add(sum, offset, hits->slots[i].value))
			return false;
	}
	return true;
}

static bool shift_pairs(struct conv_table *sum, const struct conv_table *pairs, bool are_branches,
			struct conv_shift shift)
{
	if (!conv_table_reserve(sum, pairs->count))
		return false;
	for (size_t i = 0; i < pairs->slot_count; i++) {
		struct conv_table_entry entry = pairs->slots[i];
		if (entry.value != 0 && shift_pair(shift, are_branches, &entry.key) &&
		    !conv_table_add(sum, entry.key, entry.value))
			return false;
	}
	return true;
}

/* A branch of these two tables needs only one end in the binary. */
static bool shift_triples(struct conv_counts *sum, const struct conv_counts *counts,
			  struct conv_shift shift)
{
	conv_vector_for_each(triple, &counts->triples.all) {
		struct conv_triple moved = *triple;
		moved.source = conv_shift_offset(shift, triple->source);
		moved.target = conv_shift_offset(shift, triple->target);
		moved.next = conv_shift_offset(shift, triple->next);
		moved.relayed_to = CONV_OFFSET_EXTERNAL;
		if (moved.target == CONV_OFFSET_EXTERNAL && !conv_triple_is_hit(triple))
			moved.next = CONV_OFFSET_EXTERNAL;
		if ((moved.source & moved.target & moved.next) != CONV_OFFSET_EXTERNAL &&
		    !conv_triples_add(&sum->triples, &moved, 1))
			return false;
	}
	for (size_t i = 0; i < counts->mispredictions.slot_count; i++) {
		struct conv_table_entry entry = counts->mispredictions.slots[i];
		shift_pair(shift, true, &entry.key);
		if (entry.value != 0 && entry.key != UINT64_MAX &&
		    !conv_table_add(&sum->mispredictions, entry.key, entry.value))
			return false;
	}
	return true;
}

static bool shift_contexts(struct conv_contexts *shifted, const struct conv_contexts *contexts,
			   struct conv_shift shift)
{
	shifted->samples_unwound = contexts->samples_unwound;
	shifted->samples_unreliable = contexts->samples_unreliable;
	shifted->code_id = contexts->code_id;
	shifted->is_folded = contexts->is_folded;
	CONV_AUTO_FREE uint32_t *numbers = calloc(contexts->all.count + 1, sizeof(*numbers));
	if (!numbers)
		return false;
	for (uint32_t number = 1; number <= contexts->all.count; number++) {
		const struct conv_context *context = conv_context_at(contexts, number);
		uint32_t call_offset = conv_shift_offset(shift, context->call_offset);
		if (call_offset != CONV_OFFSET_EXTERNAL &&
		    !conv_contexts_enter(shifted, numbers[context->caller], call_offset,
					 &numbers[number]))
			return false;
	}
	for (size_t i = 0; i < contexts->slot_count; i++) {
		struct conv_context_count entry = contexts->slots[i];
		entry.key.context = numbers[entry.key.context];
		if (entry.count != 0 &&
		    shift_pair(shift, entry.key.kind == CONV_BRANCH, &entry.key.pair) &&
		    !conv_contexts_add(shifted, entry.key, entry.count))
			return false;
	}
	return true;
}

static bool shift_stacks(struct conv_stacks *sum, const struct conv_stacks *stacks,
			 struct conv_shift shift)
{
	CONV_AUTO_VECTOR CONV_VECTOR(uint32_t) offsets = { 0 };
	conv_vector_for_each(sample, &stacks->all) {
		for (offsets.count = 0; offsets.count < conv_stack_offset_count(sample);) {
			uint32_t offset = conv_shift_offset(shift, sample->offsets[offsets.count]);
			if (!conv_vector_push(&offsets, offset))
				return false;
		}
		struct conv_stack_sample shifted = *sample;
		shifted.offsets = offsets.items;
		if (!conv_stacks_add(sum, &shifted))
			return false;
	}
	return true;
}

struct conv_error *conv_counts_merge_shifted(struct conv_counts *counts,
					     const struct conv_counts *other,
					     struct conv_shift shift)
{
	if (conv_shift_is_none(shift))
		return conv_counts_merge(counts, other);
	CONV_CLEANUP(conv_contexts_deinit) struct conv_contexts contexts = { 0 };
	if (!shift_triples(counts, other, shift) ||
	    !shift_hits(&counts->hits, &other->hits, shift) ||
	    !shift_pairs(&counts->branches, &other->branches, true, shift) ||
	    !shift_pairs(&counts->ranges, &other->ranges, false, shift) ||
	    !shift_pairs(&counts->relays, &other->relays, false, shift) ||
	    !shift_contexts(&contexts, &other->contexts, shift) ||
	    !conv_contexts_merge(&counts->contexts, &contexts, 1) ||
	    !shift_stacks(&counts->stacks, &other->stacks, shift))
		return conv_error_no_memory();
	counts->offset_kind = other->offset_kind;
	/* They have no place, so they cannot be told from those of the other code. */
	if (conv_extent_is_empty(shift.foreign))
		conv_accumulate(&counts->backward_ranges, other->backward_ranges);
	return NULL;
}
