/* The ranges and branches of one module, counted apart for each chain of calls that led to them. */
#ifndef CONV_COUNTS_CONTEXTS_H
#define CONV_COUNTS_CONTEXTS_H

#include "base/table.h"
#include "counts/offsets.h"

enum {
	CONV_NO_CALLER = 0, /* the context of code whose caller is unknown, or in another module */
	CONV_CALL_DEPTH_MAX = 1024,
	/*
	 * Recursion makes new chains for as long as it is sampled. With more than this many, all
	 * are folded. Whether that happens does not depend on the order in which counts are added.
	 */
	CONV_RECURSIVE_CONTEXTS_MAX = 1 << 15,
};

/* For conv_contexts.code_id. */
#define CONV_CODE_UNKNOWN 0
#define CONV_CODE_MIXED UINT32_MAX

/* A chain of calls. Contexts are numbered from 1, each after its caller. */
struct conv_context {
	uint32_t caller;
	uint32_t call_offset; /* of the innermost call instruction */
	uint16_t depth;
	bool is_recursive; /* some call occurs twice in the chain */
};

enum conv_count_kind {
	CONV_RANGE,
	CONV_BRANCH,
};

struct conv_context_key {
	uint32_t context;
	enum conv_count_kind kind;
	uint64_t pair; /* as in struct conv_counts */
};

struct conv_context_count {
	struct conv_context_key key;
	uint64_t count; /* 0 in an unused slot */
};

struct conv_context_counts CONV_VECTOR_OF(struct conv_context_count);

/* Zeroed, it is empty. */
struct conv_contexts {
	CONV_VECTOR(struct conv_context) all;
	struct conv_table by_call; /* the key pairs caller and call offset */
	size_t recursive_count;

	struct conv_context_count *slots;
	size_t slot_count; /* 0 or a power of two */
	size_t used_slots;

	uint64_t samples_unwound;
	uint64_t samples_unreliable; /* taken while a frame was being set up or torn down */
	uint32_t code_id;	     /* tells which build's instructions were followed */
	bool is_folded;
};

void conv_contexts_deinit(struct conv_contexts *contexts);

static inline const struct conv_context *conv_context_at(const struct conv_contexts *contexts,
							 uint32_t context)
{
	return &contexts->all.items[context - 1];
}

static inline size_t conv_context_depth(const struct conv_contexts *contexts, uint32_t context)
{
	return context == CONV_NO_CALLER ? 0 : conv_context_at(contexts, context)->depth;
}

/* Gives the chain's call offsets, outermost first, and returns their number. */
size_t conv_context_chain(const struct conv_contexts *contexts, uint32_t context,
			  uint32_t calls[CONV_CALL_DEPTH_MAX]);

/*
 * Finds or adds the context of a call from `caller`, whose depth is below the limit. Each call here
 * that returns bool gives false if out of memory.
 */
bool conv_contexts_enter(struct conv_contexts *contexts, uint32_t caller, uint32_t call_offset,
			 uint32_t *ret);

bool conv_contexts_add(struct conv_contexts *contexts, struct conv_context_key key,
		       uint64_t amount);

/* Adds `other`, `weight` times, leaving out its contexts that hold no counts. */
bool conv_contexts_merge(struct conv_contexts *contexts, const struct conv_contexts *other,
			 uint64_t weight);

/* Contexts and counts in an order that depends on nothing but what was counted. */
struct conv_context_listing {
	struct conv_contexts contexts;	   /* renumbered, and without counts */
	struct conv_context_counts counts; /* by context, kind and pair */
};

void conv_context_listing_deinit(struct conv_context_listing *listing);

/* Fills a zeroed listing. */
bool conv_contexts_list(const struct conv_contexts *contexts, struct conv_context_listing *listing);

#endif
