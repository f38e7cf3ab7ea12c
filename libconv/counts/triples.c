#include "counts/triples.h"

void conv_triples_deinit(struct conv_triples *triples)
{
	conv_vector_deinit(&triples->all);
	free(triples->slots);
	*triples = (struct conv_triples){ 0 };
}

/* Slots are small, so most are left unused, which spares the mispredictions of a search. */
static bool grow(struct conv_triples *triples)
{
	size_t slot_count = CONV_MAX(2 * triples->slot_count, 64);
	if (slot_count > INT32_MAX)
		return false;
	size_t capacity = slot_count / (slot_count <= CONV_CACHED_SLOTS_MAX ? 8 : 4);
	struct conv_triple *items = conv_allocate_slots(capacity, sizeof(*items));
	uint32_t *slots = conv_allocate_slots(slot_count, sizeof(*slots));
	if (!items || !slots) {
		free(items);
		free(slots);
		return false;
	}
	uint32_t mask = (uint32_t)slot_count - 1;
	for (uint32_t i = 0; i < triples->all.count; i++) {
		items[i] = triples->all.items[i];
		uint32_t hash = conv_triple_hash(&items[i]);
		uint32_t place = hash;
		while (slots[place & mask] != 0)
			place++;
		slots[place & mask] = (hash & ~mask) | i;
	}
	free(triples->all.items);
	free(triples->slots);
	*triples =
		(struct conv_triples){ { items, triples->all.count, capacity }, slots, slot_count };
	return true;
}

/* The first slot from `place` on that is unused, or has the upper bits of `hash`. */
static inline uint32_t find_slot(const uint32_t *slots, uint32_t mask, uint32_t hash,
				 uint32_t place)
{
	while ((slots[place & mask] ^ hash) > mask && slots[place & mask] != 0)
		place++;
	return place & mask;
}

static bool add_one(struct conv_triples *triples, const struct conv_triple *triple)
{
	if (triples->all.count == triples->all.capacity && !grow(triples))
		return false;
	uint32_t *slots = triples->slots;
	uint32_t mask = (uint32_t)triples->slot_count - 1;
	uint32_t hash = conv_triple_hash(triple);
	uint32_t place = find_slot(slots, mask, hash, hash);
	for (; slots[place] != 0; place = find_slot(slots, mask, hash, place + 1)) {
		if (conv_triple_absorb(&triples->all.items[slots[place] & mask], triple))
			return true;
	}
	slots[place] = (hash & ~mask) | (uint32_t)triples->all.count;
	triples->all.items[triples->all.count++] = *triple;
	return true;
}

/* Each item passes three stages, so that its slot and then its triple have time to arrive. */
bool conv_triples_add(struct conv_triples *triples, const struct conv_triple *items, size_t count)
{
	enum {
		LAG = 60,
		RING = 128
	};
	if (count > 0 && triples->all.count == 0)
		return add_one(triples, items) && conv_triples_add(triples, items + 1, count - 1);
	uint32_t ring[RING] = { 0 }; /* holds a hash, and then the likely index */
	struct conv_triples table = *triples;
	for (size_t i = 0; i < count + LAG + LAG; i++) {
		uint32_t mask = (uint32_t)table.slot_count - 1;
		if (i < count) {
			ring[i % RING] = conv_triple_hash(&items[i]);
			__builtin_prefetch(&table.slots[ring[i % RING] & mask]);
		}
		if (i - LAG < count) {
			uint32_t *held = &ring[(i - LAG) % RING];
			*held = table.slots[find_slot(table.slots, mask, *held, *held)] & mask;
			__builtin_prefetch(&table.all.items[*held], 1);
		}
		size_t due = i - LAG - LAG;
		if (due >= count ||
		    conv_triple_absorb(&table.all.items[ring[due % RING]], &items[due]))
			continue;
		if (!add_one(triples, &items[due]))
			return false;
		table = *triples;
	}
	return true;
}

static int compare_triples(const void *left, const void *right)
{
	const struct conv_triple *a = left;
	const struct conv_triple *b = right;
	if (a->source != b->source)
		return CONV_COMPARE(a->source, b->source);
	return a->target != b->target ? CONV_COMPARE(a->target, b->target)
				      : CONV_COMPARE(a->next, b->next);
}

bool conv_triples_sorted(const struct conv_triples *triples, struct conv_triple_list *sorted)
{
	conv_vector_for_each(triple, &triples->all) {
		if (!conv_vector_push(sorted, *triple))
			return false;
		conv_vector_last(sorted)->relayed_to = CONV_OFFSET_EXTERNAL;
	}
	conv_vector_sort(sorted, compare_triples);
	size_t kept = 0;
	conv_vector_for_each(triple, sorted) {
		if (kept == 0 || !conv_triple_absorb(&sorted->items[kept - 1], triple))
			sorted->items[kept++] = *triple;
	}
	sorted->count = kept;
	return true;
}
