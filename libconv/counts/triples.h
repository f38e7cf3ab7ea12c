/*
 * Counts each branch together with the next one, as BOLT wants them. Few branches can follow
 * another, so there are not many more triples than branches, and one look-up counts the branch,
 * the range after it and the time.
 */
#ifndef CONV_COUNTS_TRIPLES_H
#define CONV_COUNTS_TRIPLES_H

#include <stddef.h>

#include "base/table.h"
#include "counts/offsets.h"

#define CONV_TIME_UNKNOWN UINT64_MAX

enum {
	CONV_CACHED_SLOTS_MAX = 16384
};

/*
 * Any offset may be CONV_OFFSET_EXTERNAL, which for `next` means that it is unknown. A sampled
 * address is a `next` with neither source nor target.
 */
struct conv_triple {
	uint32_t source;
	uint32_t target;
	uint32_t next; /* the source of the next branch */
	/* While counting, the target of that branch if the two make a relay. Listings drop it. */
	uint32_t relayed_to;
	uint64_t count;
	uint64_t first_us; /* from the mapping of the code to its first sample, or unknown */
};

struct conv_triple_list CONV_VECTOR_OF(struct conv_triple);

/*
 * A zeroed table is empty. Triples lie in the order of their arrival, so those of one branch stack
 * tend to be neighbours in memory. A conv_table will not do, since its keys have only 64 bits.
 */
struct conv_triples {
	struct conv_triple_list all;
	uint32_t *slots;   /* 0, or an index in `all` with the upper bits of its hash */
	size_t slot_count; /* 0 or a power of two */
};

static inline bool conv_triple_is_hit(const struct conv_triple *triple)
{
	return triple->source == CONV_OFFSET_EXTERNAL && triple->target == CONV_OFFSET_EXTERNAL;
}

void conv_triples_deinit(struct conv_triples *triples);

/* Sums the counts and keeps the earliest times. This and the next give false if out of memory. */
bool conv_triples_add(struct conv_triples *triples, const struct conv_triple *items, size_t count);

/* Fills an empty vector, which the caller owns, by rising source, target and next. */
bool conv_triples_sorted(const struct conv_triples *triples, struct conv_triple_list *sorted);

static inline uint32_t conv_triple_hash(const struct conv_triple *triple)
{
	uint64_t mixed = conv_offset_pair(triple->target, triple->source) * 0x9e3779b97f4a7c15U +
			 conv_offset_pair(triple->relayed_to, triple->next) * 0xc2b2ae3d27d4eb4fU;
	return (uint32_t)(mixed >> 33) | 1U << 31;
}

/* False, changing nothing, if the two are different triples. */
static inline bool conv_triple_absorb(struct conv_triple *sum, const struct conv_triple *more)
{
	if (conv_offset_pair(sum->target, sum->source) !=
		    conv_offset_pair(more->target, more->source) ||
	    conv_offset_pair(sum->relayed_to, sum->next) !=
		    conv_offset_pair(more->relayed_to, more->next))
		return false;
	conv_accumulate(&sum->count, more->count);
	if (more->first_us < sum->first_us)
		sum->first_us = more->first_us;
	return true;
}

/* Adds a known triple to a table that fits the caches, as a rule. False if it did not. */
static inline bool conv_triples_add_quickly(const struct conv_triples *triples,
					    const struct conv_triple *triple)
{
	size_t mask = triples->slot_count - 1;
	return mask < CONV_CACHED_SLOTS_MAX &&
	       conv_triple_absorb(
		       &triples->all.items[triples->slots[conv_triple_hash(triple) & mask] & mask],
		       triple);
}

#endif
