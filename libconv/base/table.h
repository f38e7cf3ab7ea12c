/*
 * A hash table from 64-bit keys to non-zero 64-bit values: counts, or indexes plus one. Counting
 * is the converter's inner loop, so it is open-addressed and inline. A zeroed table is empty.
 */
#ifndef CONV_BASE_TABLE_H
#define CONV_BASE_TABLE_H

#include "base/vector.h"

struct conv_table_entry {
	uint64_t key;
	uint64_t value; /* 0 in an unused slot */
};

struct conv_table_entries CONV_VECTOR_OF(struct conv_table_entry);

struct conv_table {
	struct conv_table_entry *slots;
	size_t slot_count; /* 0 or a power of two */
	size_t count;
};

void conv_table_deinit(struct conv_table *table);

/* Each call that returns bool gives false if it ran out of memory. */
bool conv_table_set(struct conv_table *table, uint64_t key, uint64_t value);

/* Adds every count of `other`. */
bool conv_table_merge(struct conv_table *table, const struct conv_table *other);

/* Fills an empty vector, which the caller owns, with the entries by rising key. */
bool conv_table_sorted(const struct conv_table *table, struct conv_table_entries *entries);

/* The sum of all counts. */
uint64_t conv_table_total(const struct conv_table *table);

static inline uint64_t conv_hash_integer(uint64_t key)
{
	unsigned __int128 product = (unsigned __int128)key * 0x9e3779b97f4a7c15U;
	return (uint64_t)(product >> 64) ^ (uint64_t)(product >> 32);
}

/* The slot that holds `key`, or the unused one where it belongs. The table has slots. */
static inline struct conv_table_entry *conv_table_slot(const struct conv_table *table, uint64_t key)
{
	size_t mask = table->slot_count - 1;
	size_t index = conv_hash_integer(key) & mask;
	while (table->slots[index].key != key && table->slots[index].value != 0)
		index = (index + 1) & mask;
	return &table->slots[index];
}

/* Starts to fetch the key's slot into the cache. The table has slots. Unless this is inlined early,
 * gcc takes it for a function without effect and drops it. */
__attribute__((always_inline)) static inline void
conv_table_prefetch(const struct conv_table *table, uint64_t key)
{
	__builtin_prefetch(&table->slots[conv_hash_integer(key) & (table->slot_count - 1)], 1);
}

/* 0 if the key is absent. */
static inline uint64_t conv_table_get(const struct conv_table *table, uint64_t key)
{
	return table->slot_count ? conv_table_slot(table, key)->value : 0;
}

/* Adds a non-zero amount to the key's count, saturating. */
static inline bool conv_table_add(struct conv_table *table, uint64_t key, uint64_t amount)
{
	if (table->slot_count) {
		struct conv_table_entry *slot = conv_table_slot(table, key);
		if (slot->value != 0) {
			conv_accumulate(&slot->value, amount);
			return true;
		}
	}
	return conv_table_set(table, key, amount);
}

#endif
