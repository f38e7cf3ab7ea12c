#include "counts/counts.h"

#include "base/host/workers.h"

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

struct derivation {
	const struct conv_triple_list *triples;
	struct conv_table *tables[DERIVED_COUNT];
};

static bool derive(struct conv_table *table, enum derived kind,
		   const struct conv_triple_list *triples)
{
	struct conv_table_entry batch[512];
	size_t count = 0;
	conv_vector_for_each(triple, triples)
		count += key_in(kind, triple, &batch[0].key);
	if (!conv_table_reserve(table, count))
		return false;
	size_t waiting = 0;
	for (const struct conv_triple *triple = triples->items; count > 0; triple++) {
		if (!key_in(kind, triple, &batch[waiting].key))
			continue;
		batch[waiting++].value = triple->count;
		if (--count > 0 && waiting < CONV_ARRAY_COUNT(batch))
			continue;
		if (!conv_table_add_all(table, batch, waiting))
			return false;
		waiting = 0;
	}
	return true;
}

static struct conv_error *derive_job(void *context, size_t worker, size_t kind)
{
	(void)worker;
	const struct derivation *derivation = context;
	/* The tables share a cache line, so the work is done on a copy. */
	struct conv_table table = *derivation->tables[kind];
	bool has_room = derive(&table, (enum derived)kind, derivation->triples);
	*derivation->tables[kind] = table;
	return has_room ? NULL : conv_error_no_memory();
}

struct conv_error *conv_counts_derive(struct conv_counts *counts,
				      const struct conv_triple_list *triples, size_t thread_count)
{
	enum {
		TRIPLES_WORTH_A_THREAD = 8192
	};
	conv_vector_for_each(triple, triples) {
		if (triple->next < triple->target && triple->target != CONV_OFFSET_EXTERNAL)
			conv_accumulate(&counts->backward_ranges, triple->count);
	}
	struct derivation derivation = {
		triples, { &counts->branches, &counts->ranges, &counts->relays, &counts->hits }
	};
	size_t workers =
		triples->count < TRIPLES_WORTH_A_THREAD ? 1 : conv_worker_count(thread_count);
	return conv_run_jobs(DERIVED_COUNT, workers, derive_job, &derivation);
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
