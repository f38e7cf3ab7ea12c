#include "record/lookahead/shadow.h"

enum access {
	READ,
	WRITE,
	WATCH
};

void conv_shadow_reset(struct conv_shadow *shadow, const struct conv_thread_memory *source)
{
	shadow->source = source;
	shadow->epoch++;
	while (shadow->page_count > 0)
		shadow->slots[shadow->used_slots[--shadow->page_count]].end = 0;
}

/* The copy of `size` bytes within one page, or NULL. */
static uint8_t *copy_of(struct conv_shadow *shadow, uint64_t runtime_addr, size_t size,
			enum access access)
{
	struct conv_page_slot *slot = conv_shadow_slot(shadow, runtime_addr);
	size_t offset = runtime_addr % CONV_PAGE_SIZE;
	if (!slot->end) {
		size_t start = shadow->page_count * CONV_PAGE_SIZE;
		bool is_overwritten = access == WRITE && size == CONV_PAGE_SIZE;
		if (shadow->page_count == CONV_SHADOW_PAGES ||
		    !(is_overwritten ||
		      shadow->source->read(shadow->source->context, runtime_addr - offset,
					   shadow->bytes + start, CONV_PAGE_SIZE)))
			return NULL;
		*slot = (struct conv_page_slot){ .number = runtime_addr / CONV_PAGE_SIZE,
						 .end = (uint32_t)start + CONV_PAGE_SIZE };
		shadow->used_slots[shadow->page_count++] = (uint16_t)(slot - shadow->slots);
	}
	if (access == WRITE && slot->holds_code)
		shadow->epoch++;
	if (access != READ)
		slot->holds_code = access == WATCH;
	return shadow->bytes + slot->end - CONV_PAGE_SIZE + offset;
}

static bool transfer(struct conv_shadow *shadow, uint64_t runtime_addr, uint8_t *bytes, size_t size,
		     enum access access)
{
	for (size_t part; size > 0; runtime_addr += part, bytes += part, size -= part) {
		part = CONV_MIN(size, CONV_PAGE_SIZE - runtime_addr % CONV_PAGE_SIZE);
		uint8_t *copy = copy_of(shadow, runtime_addr, part, access);
		if (!copy)
			return false;
		/* Compilers make a bounded memcpy a string instruction, which starts slowly. */
		memmove(access == WRITE ? copy : bytes, access == WRITE ? bytes : copy, part);
	}
	return true;
}

bool conv_shadow_read(struct conv_shadow *shadow, uint64_t runtime_addr, void *bytes, size_t size)
{
	return transfer(shadow, runtime_addr, bytes, size, READ);
}

bool conv_shadow_write(struct conv_shadow *shadow, uint64_t runtime_addr, const void *bytes,
		       size_t size)
{
	return transfer(shadow, runtime_addr, (uint8_t *)bytes, size, WRITE);
}

bool conv_shadow_watch(struct conv_shadow *shadow, uint64_t runtime_addr, void *bytes, size_t size)
{
	return transfer(shadow, runtime_addr, bytes, size, WATCH);
}
