/*
 * What a recording's mappings say of where a module's code lay. The copy that ran may hold it at
 * other file offsets than the binary that is converted, even with the same build id.
 */
#ifndef CONV_BASE_MAPPED_CODE_H
#define CONV_BASE_MAPPED_CODE_H

#include "base/util.h"

/* File offsets from `start` up to `end`. A zeroed extent is empty. */
struct conv_extent {
	uint64_t start;
	uint64_t end;
};

/* All is zero if the recording does not say. */
struct conv_mapped_code {
	struct conv_extent mapped; /* around all executable mappings */
	/* The runtime address of `mapped.start`, if it was below 4 GiB and always the same. */
	uint64_t fixed_addr;
	/* Around the parts that ran from other memory, which may or may not have held a copy. */
	struct conv_extent moved;
};

static inline bool conv_extent_is_empty(struct conv_extent extent)
{
	return extent.start >= extent.end;
}

static inline bool conv_extent_holds(struct conv_extent extent, uint64_t file_offset)
{
	return extent.start <= file_offset && file_offset < extent.end;
}

static inline void conv_extent_widen(struct conv_extent *extent, struct conv_extent more)
{
	if (!conv_extent_is_empty(*extent))
		more = (struct conv_extent){ CONV_MIN(extent->start, more.start),
					     CONV_MAX(extent->end, more.end) };
	*extent = more;
}

#endif
