/*
 * A thread's memory, copied as it is used. Writes stay in the copy. Whole pages are copied, because
 * the cost of a read is mostly that of asking for it.
 */
#ifndef CONV_RECORD_LOOKAHEAD_SHADOW_H
#define CONV_RECORD_LOOKAHEAD_SHADOW_H

#include "record/lookahead/op.h"
#include "record/lookahead/vectors.h"

enum {
	CONV_SHADOW_PAGES = 1024,
	CONV_SHADOW_SLOT_BITS = 11,
};

struct conv_page_slot {
	uint64_t number;
	uint32_t end; /* the offset past its bytes, or 0 if the slot is free */
	bool holds_code;
};

struct conv_shadow {
	const struct conv_thread_memory *source;
	/* Changes whenever code may have: with each burst, and with a write to watched code. */
	uint64_t epoch;
	size_t page_count;
	uint16_t used_slots[CONV_SHADOW_PAGES];
	struct conv_page_slot slots[1 << CONV_SHADOW_SLOT_BITS];
	_Alignas(64) uint8_t bytes[CONV_SHADOW_PAGES * CONV_PAGE_SIZE];
};

void conv_shadow_reset(struct conv_shadow *shadow, const struct conv_thread_memory *source);

/* Each is false if the memory cannot be read, or if there is no room for more of it. */
bool conv_shadow_read(struct conv_shadow *shadow, uint64_t runtime_addr, void *bytes, size_t size);
bool conv_shadow_write(struct conv_shadow *shadow, uint64_t runtime_addr, const void *bytes,
		       size_t size);

/* Reads, and has the next write near these bytes start a new epoch. */
bool conv_shadow_watch(struct conv_shadow *shadow, uint64_t runtime_addr, void *bytes, size_t size);

/* The slot that holds the address, or else the free one that would. */
CONV_INLINE struct conv_page_slot *conv_shadow_slot(struct conv_shadow *shadow,
						    uint64_t runtime_addr)
{
	uint64_t number = runtime_addr / CONV_PAGE_SIZE;
	size_t i = number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CONV_SHADOW_SLOT_BITS);
	while (__builtin_expect(shadow->slots[i].number != number, 0) && shadow->slots[i].end)
		i = (i + 1) % CONV_ARRAY_COUNT(shadow->slots);
	return &shadow->slots[i];
}

/* The quick way to bytes that are already copied. If it gives NULL, read or write them. */
CONV_INLINE uint8_t *conv_shadow_find(struct conv_shadow *shadow, uint64_t runtime_addr,
				      size_t size, bool writes)
{
	const struct conv_page_slot *slot = conv_shadow_slot(shadow, runtime_addr);
	size_t rest = CONV_PAGE_SIZE - runtime_addr % CONV_PAGE_SIZE;
	if (__builtin_expect(!slot->end || size > rest || (writes && slot->holds_code), 0))
		return NULL;
	return shadow->bytes + slot->end - rest;
}

#endif
