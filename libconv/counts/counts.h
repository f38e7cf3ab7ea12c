/*
 * What was counted in one module for one event, by file offset. This is the pipeline's main seam:
 * nothing before it opens a binary, and nothing after it knows of processes or trace formats.
 */
#ifndef CONV_COUNTS_COUNTS_H
#define CONV_COUNTS_COUNTS_H

#include "base/error.h"
#include "base/offset_kind.h"
#include "base/table.h"

/*
 * Offsets have 32 bits, so that a pair is one table key. The largest stands for any address
 * outside the module.
 */
#define CONV_OFFSET_EXTERNAL UINT32_MAX

/* Zeroed counts are empty. */
struct conv_counts {
	enum conv_offset_kind offset_kind;
	/* Samples by their own address; the key is the file offset. */
	struct conv_table hits;
	/*
	 * Taken branches that land in the module; the key pairs source and target. The source may
	 * be CONV_OFFSET_EXTERNAL.
	 */
	struct conv_table branches;
	/*
	 * Straight runs from one branch's target to the next branch's source; the key pairs the
	 * first and last instruction, first <= last. Whether the code allows the run is unchecked.
	 */
	struct conv_table ranges;
	/* Runs that were left out because they end before they start. */
	uint64_t backward_ranges;
};

void conv_counts_deinit(struct conv_counts *counts);

struct conv_error *conv_counts_merge(struct conv_counts *counts, const struct conv_counts *other);

/* Keys sort by their first offset, then by their second. */
static inline uint64_t conv_offset_pair(uint32_t first, uint32_t second)
{
	return (uint64_t)first << 32 | second;
}

static inline uint32_t conv_pair_first(uint64_t pair)
{
	return (uint32_t)(pair >> 32);
}

static inline uint32_t conv_pair_second(uint64_t pair)
{
	return (uint32_t)pair;
}

#endif
