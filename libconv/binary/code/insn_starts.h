/* Addresses that are known to start an instruction, for a sweep that has lost its place. */
#ifndef CONV_BINARY_CODE_INSN_STARTS_H
#define CONV_BINARY_CODE_INSN_STARTS_H

#include "binary/debuginfo/debuginfo.h"
#include "counts/counts.h"

/* Set the first three members, and leave the rest zeroed. */
struct conv_insn_starts {
	const struct conv_image *image;
	struct conv_debuginfo *debuginfo; /* may be NULL */
	const struct conv_counts *counts;

	bool are_listed; /* most binaries never need them */
	CONV_VECTOR(uint64_t) sampled;
};

void conv_insn_starts_deinit(struct conv_insn_starts *insn_starts);

/* The first sampled address or line-table row above the address, or UINT64_MAX. */
struct conv_error *conv_insn_start_after(struct conv_insn_starts *insn_starts, uint64_t link_addr,
					 uint64_t *ret);

/* For sorting and searching vectors of addresses. */
int conv_compare_addresses(const void *left, const void *right);
bool conv_address_is_at_most(const void *item, const void *link_addr);

#endif
