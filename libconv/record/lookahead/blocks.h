/* Decoded code, kept from one burst to the next and shared between processes. */
#ifndef CONV_RECORD_LOOKAHEAD_BLOCKS_H
#define CONV_RECORD_LOOKAHEAD_BLOCKS_H

#include "record/lookahead/native.h"
#include "record/lookahead/shadow.h"

enum {
	CONV_BLOCK_SPACE = 28 << 20,
	CONV_BLOCK_BUCKETS = 1 << 18,
	CONV_KNOWN_PAGES = 512,
	CONV_CALLERS = 64,
};

/*
 * Instructions up to the first branch. Blocks lie in the order in which they first ran, and refer
 * to one another by their offsets, 0 being none.
 */
struct conv_block {
	uint64_t code_addr;
	uint64_t epoch;		/* in which its kept bytes were last found to be the thread's */
	uint32_t successors[2]; /* guesses: what last ran at its end, and at its branch's target */
	uint32_t next_in_bucket;
	uint16_t size;
	uint8_t op_count;
	bool keeps_bytes; /* after its ops, because no version vouches for them */
	struct conv_op ops[];
};

/*
 * Code with a version has the same code address wherever it is loaded, so that each new process
 * finds it decoded. For other code, that is the runtime address.
 */
#define CONV_HAS_VERSION (UINT64_C(1) << 63)

struct conv_known_page {
	uint64_t number;
	uint64_t epoch;
	uint64_t code_addr;
};

struct conv_blocks {
	size_t size;
	/* A ring of the blocks that made the latest calls. */
	uint32_t callers[CONV_CALLERS];
	size_t call_depth;
	struct conv_known_page pages[CONV_KNOWN_PAGES];
	struct conv_stubs stubs;
	uint32_t buckets[CONV_BLOCK_BUCKETS];
	_Alignas(64) uint8_t space[CONV_BLOCK_SPACE];
};

/* `blocks` is zeroed. */
void conv_blocks_init(struct conv_blocks *blocks, struct conv_host *host, uint64_t *registers);

/*
 * Finds or decodes a block, and leaves its offset in `*guess`. NULL if the code cannot be read.
 * Other blocks may be gone afterwards.
 */
struct conv_block *conv_blocks_get(struct conv_blocks *blocks, struct conv_shadow *shadow,
				   uint64_t runtime_addr, uint32_t *guess);

CONV_INLINE struct conv_block *conv_block_at(struct conv_blocks *blocks, uint32_t offset)
{
	return (struct conv_block *)(blocks->space + offset);
}

CONV_INLINE struct conv_known_page *conv_known_page(struct conv_blocks *blocks,
						    uint64_t runtime_addr)
{
	return &blocks->pages[runtime_addr / CONV_PAGE_SIZE % CONV_KNOWN_PAGES];
}

CONV_INLINE uint32_t *conv_block_bucket(struct conv_blocks *blocks, uint64_t code_addr)
{
	/* Neighbours in the code share cache lines here. */
	return &blocks->buckets[(code_addr / 4 + (code_addr >> 12 ^ code_addr >> 37) * 40503) %
				CONV_BLOCK_BUCKETS];
}

/* Whether the block can be seen to be the right one without asking anything of the thread. */
CONV_INLINE bool conv_block_fits(const struct conv_block *block, uint64_t code_addr, uint64_t epoch)
{
	return block->code_addr == code_addr && (!block->keeps_bytes || block->epoch == epoch);
}

/* The quick way to a block. If it gives NULL, call conv_blocks_get. */
CONV_INLINE struct conv_block *conv_blocks_find(struct conv_blocks *blocks, uint64_t runtime_addr,
						uint64_t epoch, uint32_t *guess)
{
	const struct conv_known_page *page = conv_known_page(blocks, runtime_addr);
	if (__builtin_expect(page->epoch != epoch || page->number != runtime_addr / CONV_PAGE_SIZE,
			     0))
		return NULL;
	uint64_t code_addr = page->code_addr + runtime_addr % CONV_PAGE_SIZE;
	struct conv_block *block = conv_block_at(blocks, *guess);
	if (__builtin_expect(conv_block_fits(block, code_addr, epoch), 1))
		return block;
	for (uint32_t offset = *conv_block_bucket(blocks, code_addr); offset;
	     offset = block->next_in_bucket) {
		block = conv_block_at(blocks, offset);
		if (conv_block_fits(block, code_addr, epoch)) {
			*guess = offset;
			return block;
		}
	}
	return NULL;
}

#endif
