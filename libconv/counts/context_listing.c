/* The one order of contexts: callers first, and those of one caller by their call's offset. */
#include "counts/contexts.h"

void conv_context_listing_deinit(struct conv_context_listing *listing)
{
	conv_contexts_deinit(&listing->contexts);
	conv_vector_deinit(&listing->counts);
}

static bool has_earlier_caller(const void *item, const void *caller)
{
	const struct conv_table_entry *call = item;
	return conv_pair_first(call->key) < *(const uint32_t *)caller;
}

/* Both arrays are indexed by context: the first by its old number, the second by its new one. */
static bool renumber(const struct conv_contexts *contexts, struct conv_contexts *renumbered,
		     uint32_t *new_numbers, uint32_t *old_numbers)
{
	CONV_AUTO_VECTOR struct conv_table_entries calls = { 0 };
	if (!conv_table_sorted(&contexts->by_call, &calls))
		return false;
	for (uint32_t caller = CONV_NO_CALLER; caller <= renumbered->all.count; caller++) {
		uint32_t old_caller = old_numbers[caller];
		for (size_t i = conv_vector_partition(&calls, has_earlier_caller, &old_caller);
		     i < calls.count && conv_pair_first(calls.items[i].key) == old_caller; i++) {
			struct conv_table_entry call = calls.items[i];
			uint32_t *number = &new_numbers[call.value];
			if (!conv_contexts_enter(renumbered, caller, conv_pair_second(call.key),
						 number))
				return false;
			old_numbers[*number] = (uint32_t)call.value;
		}
	}
	return true;
}

static int compare_counts(const void *left, const void *right)
{
	const struct conv_context_key *a = &((const struct conv_context_count *)left)->key;
	const struct conv_context_key *b = &((const struct conv_context_count *)right)->key;
	if (a->context != b->context)
		return CONV_COMPARE(a->context, b->context);
	return a->kind != b->kind ? CONV_COMPARE(a->kind, b->kind) : CONV_COMPARE(a->pair, b->pair);
}

bool conv_contexts_list(const struct conv_contexts *contexts, struct conv_context_listing *listing)
{
	CONV_AUTO_FREE uint32_t *new_numbers = calloc(contexts->all.count + 1, sizeof(uint32_t));
	CONV_AUTO_FREE uint32_t *old_numbers = calloc(contexts->all.count + 1, sizeof(uint32_t));
	if (!new_numbers || !old_numbers ||
	    !renumber(contexts, &listing->contexts, new_numbers, old_numbers) ||
	    !conv_vector_reserve(&listing->counts, contexts->used_slots))
		return false;
	for (size_t i = 0; i < contexts->slot_count; i++) {
		struct conv_context_count entry = contexts->slots[i];
		entry.key.context = new_numbers[entry.key.context];
		if (entry.count != 0 && !conv_vector_push(&listing->counts, entry))
			return false;
	}
	conv_vector_sort(&listing->counts, compare_counts);
	listing->contexts.is_folded = contexts->is_folded;
	return true;
}
