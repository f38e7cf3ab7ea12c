#include "count/process_set.h"

enum {
	WORD_BITS = 64
};

void conv_process_set_deinit(struct conv_process_set *set)
{
	conv_table_deinit(&set->words);
}

static bool add_bits(struct conv_process_set *set, uint64_t word_index, uint64_t bits)
{
	uint64_t word = conv_table_get(&set->words, word_index);
	return (word | bits) == word || conv_table_set(&set->words, word_index, word | bits);
}

bool conv_process_set_add(struct conv_process_set *set, const struct conv_process *process)
{
	if (set->latest == process)
		return true;
	set->latest = process;
	return add_bits(set, process->index / WORD_BITS, UINT64_C(1) << process->index % WORD_BITS);
}

bool conv_process_set_merge(struct conv_process_set *set, const struct conv_process_set *other)
{
	for (size_t i = 0; i < other->words.slot_count; i++) {
		if (!add_bits(set, other->words.slots[i].key, other->words.slots[i].value))
			return false;
	}
	return true;
}

uint64_t conv_process_set_count(const struct conv_process_set *set)
{
	uint64_t count = 0;
	for (size_t i = 0; i < set->words.slot_count; i++)
		count += (uint64_t)__builtin_popcountll(set->words.slots[i].value);
	return count;
}
