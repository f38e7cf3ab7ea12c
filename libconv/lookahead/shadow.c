#include "lookahead/shadow.h"

#include <sys/uio.h>

#include "base/table.h"

void conv_shadow_reset(struct conv_shadow *shadow, pid_t tid)
{
	shadow->tid = tid;
	shadow->block_count = 0;
	shadow->code = NULL;
	memset(shadow->slots, 0, sizeof(shadow->slots));
}

bool conv_read_process(pid_t tid, uint64_t runtime_addr, void *bytes, size_t size)
{
	struct iovec here = { bytes, size };
	struct iovec there = { (void *)runtime_addr, size };
	return process_vm_readv(tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* The copy of one byte, or NULL. The rest of its block follows it. */
static inline uint8_t *copy_of(struct conv_shadow *shadow, uint64_t runtime_addr)
{
	uint64_t number = runtime_addr / CONV_SHADOW_BLOCK_SIZE;
	size_t offset = runtime_addr % CONV_SHADOW_BLOCK_SIZE;
	size_t slot = conv_hash_integer(number) % CONV_SHADOW_SLOTS;
	for (; shadow->slots[slot] != 0; slot = (slot + 1) % CONV_SHADOW_SLOTS) {
		unsigned int index = shadow->slots[slot] - 1U;
		if (shadow->block_numbers[index] == number)
			return shadow->blocks[index] + offset;
	}

	unsigned int index = shadow->block_count;
	if (index == CONV_SHADOW_BLOCKS ||
	    !conv_read_process(shadow->tid, runtime_addr - offset, shadow->blocks[index],
			       CONV_SHADOW_BLOCK_SIZE))
		return NULL;
	shadow->block_numbers[index] = number;
	shadow->block_count++;
	shadow->slots[slot] = (uint8_t)shadow->block_count;
	return shadow->blocks[index] + offset;
}

static size_t part_in_block(uint64_t runtime_addr, size_t size)
{
	return CONV_MIN(size, CONV_SHADOW_BLOCK_SIZE - runtime_addr % CONV_SHADOW_BLOCK_SIZE);
}

bool conv_shadow_read(struct conv_shadow *shadow, uint64_t runtime_addr, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const uint8_t *copy = copy_of(shadow, runtime_addr + done);
		if (!copy)
			return false;
		size_t part = part_in_block(runtime_addr + done, size - done);
		memmove((uint8_t *)bytes + done, copy, part);
		done += part;
	}
	return true;
}

bool conv_shadow_write(struct conv_shadow *shadow, uint64_t runtime_addr, const void *bytes,
		       size_t size)
{
	for (size_t done = 0; done < size;) {
		uint8_t *copy = copy_of(shadow, runtime_addr + done);
		if (!copy)
			return false;
		size_t part = part_in_block(runtime_addr + done, size - done);
		memmove(copy, (const uint8_t *)bytes + done, part);
		done += part;
	}
	return true;
}

bool conv_shadow_holds_code(struct conv_shadow *shadow, uint64_t runtime_addr, const uint8_t *bytes,
			    size_t size)
{
	for (size_t i = 0; i < size; i++, runtime_addr++) {
		if (!shadow->code || runtime_addr - shadow->code_addr >= CONV_SHADOW_BLOCK_SIZE) {
			shadow->code_addr = runtime_addr - runtime_addr % CONV_SHADOW_BLOCK_SIZE;
			shadow->code = copy_of(shadow, shadow->code_addr);
		}
		if (!shadow->code || shadow->code[runtime_addr - shadow->code_addr] != bytes[i])
			return false;
	}
	return true;
}
