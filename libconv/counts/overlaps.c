#include "counts/overlaps.h"

void conv_overlaps_deinit(struct conv_overlaps *overlaps)
{
	conv_vector_deinit(&overlaps->all);
	conv_strings_deinit(&overlaps->keys);
	conv_vector_deinit(&overlaps->pending);
}

static int compare_numbers(const void *left, const void *right)
{
	return CONV_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

bool conv_overlaps_add_pending(struct conv_overlaps *overlaps, uint64_t samples)
{
	size_t count = overlaps->pending.count;
	conv_vector_sort(&overlaps->pending, compare_numbers);
	overlaps->pending.count = 0;
	const void *key = conv_strings_intern(
		&overlaps->keys, (const char *)overlaps->pending.items, count * sizeof(uint32_t));
	if (!key)
		return false;
	uint32_t number = conv_strings_number(key);
	if (number == overlaps->all.count &&
	    !conv_vector_push(&overlaps->all, (struct conv_overlap){ key, count, 0 }))
		return false;
	conv_accumulate(&overlaps->all.items[number].samples, samples);
	return true;
}

bool conv_overlaps_merge(struct conv_overlaps *overlaps, const struct conv_overlaps *other,
			 const uint32_t *numbers)
{
	conv_vector_for_each(overlap, &other->all) {
		for (size_t i = 0; i < overlap->module_count; i++) {
			if (!conv_vector_push(&overlaps->pending, numbers[overlap->modules[i]]))
				return false;
		}
		if (!conv_overlaps_add_pending(overlaps, overlap->samples))
			return false;
	}
	return true;
}

static int compare_overlaps(const void *left, const void *right)
{
	const struct conv_overlap *a = left;
	const struct conv_overlap *b = right;
	for (size_t i = 0; i < CONV_MIN(a->module_count, b->module_count); i++) {
		if (a->modules[i] != b->modules[i])
			return CONV_COMPARE(a->modules[i], b->modules[i]);
	}
	return CONV_COMPARE(a->module_count, b->module_count);
}

bool conv_overlaps_sorted(const struct conv_overlaps *overlaps, struct conv_overlap_list *sorted)
{
	conv_vector_for_each(overlap, &overlaps->all) {
		if (!conv_vector_push(sorted, *overlap))
			return false;
	}
	conv_vector_sort(sorted, compare_overlaps);
	return true;
}
