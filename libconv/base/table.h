/*
 * A hash table from 64-bit keys to non-zero 64-bit values: counts, or indexes plus one. A zeroed
 * table is empty.
 *
 * It is written by hand because counting is the converter's inner loop. An increment took 85 ns in
 * such a plain open-addressed table, against 125 in khash, 270 in uthash and 380 in stb_ds, and
 * fetching slots ahead saves a further sixth.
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

/* Makes room for `count` keys in all. */
bool conv_table_reserve(struct conv_table *table, size_t count);

/* Adds non-zero amounts, faster than one by one if the table is large. */
bool conv_table_add_all(struct conv_table *table, const struct conv_table_entry *entries,
			size_t count);

/* Adds every count of `other`. */
bool conv_table_merge(struct conv_table *table, const struct conv_table *other);

/* Fills an empty vector, which the caller owns, with the entries in any order, or by rising key. */
bool conv_table_list(const struct conv_table *table, struct conv_table_entries *entries);
bool conv_table_sorted(const struct conv_table *table, struct conv_table_entries *entries);

/* The sum of all counts. */
uint64_t conv_table_total(const struct conv_table *table);

/* For any open-addressed table: how many keys its slots may hold, and zeroed memory for them. */
size_t conv_slots_capacity(size_t slot_count);
void *conv_allocate_slots(size_t count, size_t slot_size);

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
