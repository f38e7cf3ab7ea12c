#include "counts/counts.h"

void conv_counts_deinit(struct conv_counts *counts)
{
	conv_triples_deinit(&counts->triples);
	conv_table_deinit(&counts->hits);
	conv_table_deinit(&counts->branches);
	conv_table_deinit(&counts->ranges);
	counts->backward_ranges = 0;
	conv_table_deinit(&counts->relays);
	conv_table_deinit(&counts->mispredictions);
	conv_contexts_deinit(&counts->contexts);
	conv_stacks_deinit(&counts->stacks);
}

uint64_t conv_counts_call_stacks(const struct conv_counts *counts)
{
	uint64_t count = conv_stacks_sample_count(&counts->stacks);
	conv_accumulate(&count, counts->contexts.samples_unwound);
	conv_accumulate(&count, counts->contexts.samples_unreliable);
	return count;
}

enum derived {
	BRANCHES,
	RANGES,
	RELAYS,
	HITS,
	DERIVED_COUNT
};

/* False if the triple adds nothing to that table. */
static inline bool key_in(enum derived table, const struct conv_triple *triple, uint64_t *key)
{
	if (table == HITS) {
		*key = triple->next;
		return conv_triple_is_hit(triple);
	}
	if (table == RANGES)
		*key = conv_offset_pair(triple->target, triple->next);
	else
		*key = conv_offset_pair(triple->source,
					table == RELAYS ? triple->relayed_to : triple->target);
	return conv_pair_second(*key) != CONV_OFFSET_EXTERNAL &&
	       (table != RANGES || triple->target <= triple->next);
}

bool conv_counts_derive(struct conv_counts *counts, const struct conv_triple_list *triples)
{
	enum {
		FETCH_AHEAD = 24
	};
	struct conv_table *tables[] = { &counts->branches, &counts->ranges, &counts->relays,
					&counts->hits };
	size_t sizes[DERIVED_COUNT] = { 0 };
	uint64_t key;
	conv_vector_for_each(triple, triples) {
		for (enum derived kind = 0; kind < DERIVED_COUNT; kind++)
			sizes[kind] += key_in(kind, triple, &key);
		if (triple->next < triple->target && triple->target != CONV_OFFSET_EXTERNAL)
			conv_accumulate(&counts->backward_ranges, triple->count);
	}
	for (enum derived kind = 0; kind < DERIVED_COUNT; kind++) {
		if (!conv_table_reserve(tables[kind], sizes[kind]))
			return false;
		for (size_t i = 0; i < triples->count; i++) {
			const struct conv_triple *triple = &triples->items[i];
			if (i + FETCH_AHEAD < triples->count &&
			    key_in(kind, triple + FETCH_AHEAD, &key))
				__builtin_prefetch(conv_table_home(tables[kind], key), 1);
			if (key_in(kind, triple, &key) &&
			    !conv_table_add(tables[kind], key, triple->count))
				return false;
		}
	}
	return true;
}

struct conv_error *conv_counts_merge(struct conv_counts *counts, const struct conv_counts *other)
{
	if (!conv_triples_add(&counts->triples, other->triples.all.items,
			      other->triples.all.count) ||
	    !conv_table_merge(&counts->mispredictions, &other->mispredictions) ||
	    !conv_table_merge(&counts->hits, &other->hits) ||
	    !conv_table_merge(&counts->branches, &other->branches) ||
	    !conv_table_merge(&counts->ranges, &other->ranges) ||
	    !conv_table_merge(&counts->relays, &other->relays) ||
	    !conv_contexts_merge(&counts->contexts, &other->contexts, 1) ||
	    !conv_stacks_merge(&counts->stacks, &other->stacks))
		return conv_error_no_memory();
	counts->offset_kind = other->offset_kind;
	conv_accumulate(&counts->backward_ranges, other->backward_ranges);
	return NULL;
}
