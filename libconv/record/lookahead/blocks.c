#include "record/lookahead/blocks.h"

#include "record/lookahead/decode.h"
#include "record/lookahead/plan.h"

enum {
	OPS_MAX = 64,
	CODE_SIZE_MAX = OPS_MAX * CONV_INSN_SIZE_MAX,
	BLOCK_SIZE_MAX =
		sizeof(struct conv_block) + OPS_MAX * sizeof(struct conv_op) + CODE_SIZE_MAX,
	/* Old versions of the code at one address would otherwise pile up in its bucket. */
	BUCKET_LENGTH_MAX = 8,
};

/* The block at offset 0 stands for none, and never fits. */
static void forget_blocks(struct conv_blocks *blocks)
{
	conv_block_at(blocks, 0)->keeps_bytes = true;
	blocks->size = sizeof(struct conv_block);
}

void conv_blocks_init(struct conv_blocks *blocks, struct conv_host *host, uint64_t *registers)
{
	blocks->stubs.host = host;
	blocks->stubs.registers = registers;
	forget_blocks(blocks);
}

/*
 * When the space is full, everything goes. That takes about a million instructions, and decoding
 * those that are still in use again costs less than keeping track of their use would.
 */
static bool make_room(struct conv_blocks *blocks)
{
	if (blocks->size + BLOCK_SIZE_MAX <= CONV_BLOCK_SPACE &&
	    conv_stubs_have_room(&blocks->stubs, OPS_MAX))
		return false;
	forget_blocks(blocks);
	memset(blocks->callers, 0, sizeof(blocks->callers));
	memset(blocks->buckets, 0, sizeof(blocks->buckets));
	conv_stubs_clear(&blocks->stubs);
	return true;
}

static uint64_t code_addr_of(struct conv_blocks *blocks, const struct conv_shadow *shadow,
			     uint64_t runtime_addr)
{
	struct conv_known_page *page = conv_known_page(blocks, runtime_addr);
	uint64_t number = runtime_addr / CONV_PAGE_SIZE;
	if (page->epoch != shadow->epoch || page->number != number) {
		uint64_t version =
			shadow->source->code_version(shadow->source->context, runtime_addr);
		*page = (struct conv_known_page){
			number, shadow->epoch,
			version ? version * CONV_PAGE_SIZE | CONV_HAS_VERSION
				: number * CONV_PAGE_SIZE & ~CONV_HAS_VERSION
		};
	}
	return page->code_addr + runtime_addr % CONV_PAGE_SIZE;
}

/* The next page is read only if the instruction reaches into it. */
static bool decode_insn(struct conv_blocks *blocks, struct conv_shadow *shadow,
			uint64_t runtime_addr, struct conv_op *op)
{
	const uint8_t *code = conv_shadow_find(shadow, runtime_addr, CONV_DECODE_WINDOW, false);
	if (code)
		return conv_decode_common(code, CONV_INSN_SIZE_MAX, op) ||
		       conv_plan_insn(&blocks->stubs, code, CONV_INSN_SIZE_MAX, op);
	uint8_t window[CONV_DECODE_WINDOW] = { 0 };
	size_t size = CONV_PAGE_SIZE - runtime_addr % CONV_PAGE_SIZE;
	for (size = CONV_MIN(size, CONV_INSN_SIZE_MAX);; size = CONV_INSN_SIZE_MAX) {
		if (!conv_shadow_read(shadow, runtime_addr, window, size))
			return false;
		if (conv_decode_common(window, size, op) ||
		    conv_plan_insn(&blocks->stubs, window, size, op))
			return true;
		if (size == CONV_INSN_SIZE_MAX)
			return false;
	}
}

/* False if not even one instruction can be read. */
static bool decode_block(struct conv_blocks *blocks, struct conv_shadow *shadow,
			 uint64_t runtime_addr, struct conv_block *block)
{
	size_t rest_of_page = CONV_PAGE_SIZE - runtime_addr % CONV_PAGE_SIZE;
	struct conv_op *op;
	do {
		op = &block->ops[block->op_count++];
		if (block->op_count == OPS_MAX || block->size >= rest_of_page ||
		    !decode_insn(blocks, shadow, runtime_addr + block->size, op))
			*op = (struct conv_op){ .kind = CONV_OP_GO_ON };
		block->size += op->length;
		if (op->base == CONV_BLOCK_START &&
		    __builtin_add_overflow(op->displacement, block->size, &op->displacement))
			op->kind = CONV_OP_UNKNOWN;
	} while (op->kind < CONV_OP_GO_ON);
	block->keeps_bytes = !(block->code_addr & CONV_HAS_VERSION) || block->size > rest_of_page;
	return block->size > 0 && (!block->keeps_bytes ||
				   conv_shadow_watch(shadow, runtime_addr, op + 1, block->size));
}

static bool has_same_bytes(const struct conv_block *block, struct conv_shadow *shadow,
			   uint64_t runtime_addr)
{
	uint8_t code[CODE_SIZE_MAX];
	return conv_shadow_watch(shadow, runtime_addr, code, block->size) &&
	       memcmp(code, &block->ops[block->op_count], block->size) == 0;
}

/* Returns an offset, or 0. */
static uint32_t search(struct conv_blocks *blocks, struct conv_shadow *shadow,
		       uint64_t runtime_addr, uint64_t code_addr)
{
	uint32_t *link = conv_block_bucket(blocks, code_addr);
	for (size_t length = 0; *link && length < BUCKET_LENGTH_MAX; length++) {
		struct conv_block *block = conv_block_at(blocks, *link);
		if (block->code_addr == code_addr &&
		    (!block->keeps_bytes || has_same_bytes(block, shadow, runtime_addr)))
			return *link;
		link = &block->next_in_bucket;
	}
	*link = 0;
	return 0;
}

static uint32_t add(struct conv_blocks *blocks, struct conv_shadow *shadow, uint64_t runtime_addr,
		    uint64_t code_addr)
{
	uint32_t offset = (uint32_t)blocks->size;
	uint32_t *bucket = conv_block_bucket(blocks, code_addr);
	struct conv_block *block = conv_block_at(blocks, offset);
	*block = (struct conv_block){ .code_addr = code_addr, .next_in_bucket = *bucket };
	if (!decode_block(blocks, shadow, runtime_addr, block))
		return 0;
	blocks->size += sizeof(*block) + block->op_count * sizeof(struct conv_op);
	if (block->keeps_bytes)
		blocks->size += (block->size + 7U) & ~7U;
	*bucket = offset;
	return offset;
}

struct conv_block *conv_blocks_get(struct conv_blocks *blocks, struct conv_shadow *shadow,
				   uint64_t runtime_addr, uint32_t *guess)
{
	uint64_t code_addr = code_addr_of(blocks, shadow, runtime_addr);
	struct conv_block *block = conv_block_at(blocks, *guess);
	if (conv_block_fits(block, code_addr, shadow->epoch))
		return block;
	bool is_guess_gone = make_room(blocks);
	uint32_t offset = search(blocks, shadow, runtime_addr, code_addr);
	if (!offset && !(offset = add(blocks, shadow, runtime_addr, code_addr)))
		return NULL;
	if (!is_guess_gone)
		*guess = offset;
	block = conv_block_at(blocks, offset);
	block->epoch = shadow->epoch;
	return block;
}
