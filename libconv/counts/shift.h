/* Carries counts from the offsets of the file that ran to those of the binary at hand. */
#ifndef CONV_COUNTS_SHIFT_H
#define CONV_COUNTS_SHIFT_H

#include "base/mapped_code.h"
#include "counts/counts.h"

/* Zeroed, it changes nothing. */
struct conv_shift {
	int64_t distance;
	struct conv_extent foreign; /* recorded offsets at which other code ran */
};

static inline bool conv_shift_is_none(struct conv_shift shift)
{
	return shift.distance == 0 && conv_extent_is_empty(shift.foreign);
}

/* CONV_OFFSET_EXTERNAL if the recorded offset has no place in the binary. */
static inline uint32_t conv_shift_offset(struct conv_shift shift, uint64_t offset)
{
	if (offset >= CONV_OFFSET_EXTERNAL || conv_extent_holds(shift.foreign, offset))
		return CONV_OFFSET_EXTERNAL;
	return (uint32_t)CONV_MIN(offset + (uint64_t)shift.distance, CONV_OFFSET_EXTERNAL);
}

struct conv_error *conv_counts_merge_shifted(struct conv_counts *counts,
					     const struct conv_counts *other,
					     struct conv_shift shift);

#endif
