#include "binary/landmarks.h"

#include "base/radix.h"

#include "debuginfo/detail.h"

void conv_landmarks_deinit(struct conv_landmarks *landmarks)
{
	conv_vector_deinit(&landmarks->sampled);
}

int conv_compare_addresses(const void *left, const void *right)
{
	return CONV_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool conv_address_is_at_most(const void *item, const void *link_addr)
{
	return *(const uint64_t *)item <= *(const uint64_t *)link_addr;
}

/* This and the next return false if out of memory. */
static bool add_offset(struct conv_landmarks *landmarks, uint32_t offset)
{
	uint64_t link_addr;
	if (offset == CONV_OFFSET_EXTERNAL ||
	    !conv_image_place(landmarks->image, landmarks->counts->offset_kind, offset, &link_addr))
		return true;
	return conv_vector_push(&landmarks->sampled, link_addr);
}

static bool add_keys(struct conv_landmarks *landmarks, const struct conv_table *table,
		     bool are_pairs)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(table, &entries))
		return false;
	conv_vector_for_each(entry, &entries) {
		if ((are_pairs && !add_offset(landmarks, conv_pair_first(entry->key))) ||
		    !add_offset(landmarks, conv_pair_second(entry->key)))
			return false;
	}
	return true;
}

static struct conv_error *list_sampled(struct conv_landmarks *landmarks)
{
	const struct conv_counts *counts = landmarks->counts;
	if (!add_keys(landmarks, &counts->hits, false) ||
	    !add_keys(landmarks, &counts->branches, true) ||
	    !add_keys(landmarks, &counts->ranges, true))
		return conv_error_no_memory();
	if (!conv_vector_sort_by_key(&landmarks->sampled))
		return conv_error_no_memory();
	landmarks->are_listed = true;
	return NULL;
}

struct conv_error *conv_landmark_after(struct conv_landmarks *landmarks, uint64_t link_addr,
				       uint64_t *ret)
{
	if (!landmarks->are_listed)
		CONV_TRY(list_sampled(landmarks));
	*ret = UINT64_MAX;
	if (landmarks->debuginfo)
		CONV_TRY(conv_debuginfo_next_row(landmarks->debuginfo, link_addr, ret));
	size_t next =
		conv_vector_partition(&landmarks->sampled, conv_address_is_at_most, &link_addr);
	if (next < landmarks->sampled.count)
		*ret = CONV_MIN(*ret, landmarks->sampled.items[next]);
	return NULL;
}
