/*
 * Whether counts can have come from a binary's code. Only the instructions at the hottest counts
 * are decoded, so that asking costs the same for any size of recording or binary.
 */
#ifndef CONV_BINARY_CODE_FIT_H
#define CONV_BINARY_CODE_FIT_H

#include "binary/image/image.h"
#include "binary/insn/insn.h"
#include "counts/shift.h"

enum {
	CONV_WITNESSES_MAX = 256
};

/* The hottest entries of a table of counts. */
struct conv_witnesses {
	struct conv_table_entry entries[2 * CONV_WITNESSES_MAX];
	size_t count;
};

/* Numbers of witnesses. */
struct conv_fit {
	size_t judged;
	size_t impossible;
	size_t confirmed; /* the instruction names that very target, or starts at that address */
};

/* A kernel rewrites its own code, and records the interrupts that enter it as branches. */
static inline bool conv_code_is_kernel(const struct conv_image *image, enum conv_offset_kind kind)
{
	return conv_image_kind(image) == CONV_IMAGE_KERNEL ||
	       conv_image_kind(image) == CONV_IMAGE_KERNEL_MODULE || kind >= CONV_OFFSETS_FROM_TEXT;
}

/* Takes the entries with an offset in `extent`. Keys are pairs unless `are_hits`. */
void conv_witnesses_choose(struct conv_witnesses *witnesses, const struct conv_table *table,
			   bool are_hits, struct conv_extent extent);

/* Decodes the bytes at the address, which need not start an instruction. */
struct conv_insn conv_insn_at(const struct conv_image *image, uint64_t link_addr);

bool conv_insn_can_reach(struct conv_insn insn, uint64_t link_addr, uint64_t target);

/* Both take file offsets, `distance` further on. Judging branches stops once they cannot hold. */
struct conv_fit conv_fit_branches(const struct conv_image *image,
				  const struct conv_witnesses *branches, int64_t distance);
struct conv_error *conv_fit_hits(const struct conv_image *image, const struct conv_witnesses *hits,
				 int64_t distance, struct conv_fit *ret);

/* Interrupts and patched code account for a few impossible records. */
static inline bool conv_fit_holds(struct conv_fit fit)
{
	return 10 * fit.impossible <= fit.judged;
}

/* Whether the stacks were recorded with a filter, as by `perf record -j any_call`. */
bool conv_branches_are_filtered(const struct conv_image *image, const struct conv_counts *counts,
				struct conv_shift shift);

#endif
