#include "counts/stacks.h"

void conv_stacks_deinit(struct conv_stacks *stacks)
{
	conv_vector_deinit(&stacks->all);
	conv_strings_deinit(&stacks->keys);
	conv_vector_deinit(&stacks->key);
}

/* The offsets, then the number of frames. NULL if out of memory. */
static const char *intern_key(struct conv_stacks *stacks, const struct conv_stack_sample *sample)
{
	size_t count = conv_stack_offset_count(sample);
	if (!conv_vector_reserve(&stacks->key, count + 1))
		return NULL;
	uint32_t *key = stacks->key.items;
	memcpy(key, sample->offsets, count * sizeof(*key));
	key[count] = sample->frame_count;
	return conv_strings_intern(&stacks->keys, (const char *)key, (count + 1) * sizeof(*key));
}

bool conv_stacks_add(struct conv_stacks *stacks, const struct conv_stack_sample *sample)
{
	const void *key = intern_key(stacks, sample);
	if (!key)
		return false;
	uint32_t number = conv_strings_number(key);
	struct conv_stack_sample empty = { key, sample->frame_count, sample->branch_count, 0, 0 };
	if (number == stacks->all.count && !conv_vector_push(&stacks->all, empty))
		return false;
	conv_accumulate(&stacks->all.items[number].samples, sample->samples);
	conv_accumulate(&stacks->all.items[number].weight, sample->weight);
	return true;
}

bool conv_stacks_merge(struct conv_stacks *stacks, const struct conv_stacks *other)
{
	conv_vector_for_each(sample, &other->all) {
		if (!conv_stacks_add(stacks, sample))
			return false;
	}
	return true;
}

static int compare_samples(const void *left, const void *right)
{
	const struct conv_stack_sample *a = left;
	const struct conv_stack_sample *b = right;
	if (a->frame_count != b->frame_count)
		return CONV_COMPARE(a->frame_count, b->frame_count);
	if (a->branch_count != b->branch_count)
		return CONV_COMPARE(a->branch_count, b->branch_count);
	for (size_t i = 0; i < conv_stack_offset_count(a); i++) {
		if (a->offsets[i] != b->offsets[i])
			return CONV_COMPARE(a->offsets[i], b->offsets[i]);
	}
	return 0;
}

bool conv_stacks_sorted(const struct conv_stacks *stacks, struct conv_stack_samples *sorted)
{
	conv_vector_for_each(sample, &stacks->all) {
		if (!conv_vector_push(sorted, *sample))
			return false;
	}
	conv_vector_sort(sorted, compare_samples);
	return true;
}

uint64_t conv_stacks_sample_count(const struct conv_stacks *stacks)
{
	uint64_t count = 0;
	conv_vector_for_each(sample, &stacks->all)
		conv_accumulate(&count, sample->samples);
	return count;
}
