/*
 * A branch stack counts in every module that it touches. These are the stacks that touch several,
 * by which ones, so that each sample can be accounted for once.
 */
#ifndef CONV_COUNTS_OVERLAPS_H
#define CONV_COUNTS_OVERLAPS_H

#include "base/strings.h"

struct conv_overlap {
	const uint32_t *modules; /* their numbers, rising */
	size_t module_count;
	uint64_t samples;
};

struct conv_overlap_list CONV_VECTOR_OF(struct conv_overlap);

/* Zeroed, it is empty. */
struct conv_overlaps {
	struct conv_overlap_list all;
	struct conv_strings keys;      /* numbered like `all`, whose modules they hold */
	CONV_VECTOR(uint32_t) pending; /* the modules of the next one to be added */
};

void conv_overlaps_deinit(struct conv_overlaps *overlaps);

/* Adds to the overlap of the pending modules. Each call here gives false if out of memory. */
bool conv_overlaps_add_pending(struct conv_overlaps *overlaps, uint64_t samples);

/* Module N of `other` is module `numbers[N]` here. */
bool conv_overlaps_merge(struct conv_overlaps *overlaps, const struct conv_overlaps *other,
			 const uint32_t *numbers);

/* Fills an empty vector, in an order that depends only on the modules. */
bool conv_overlaps_sorted(const struct conv_overlaps *overlaps, struct conv_overlap_list *sorted);

#endif
