#include "counts/contexts.h"

#include "counts/recursion.h"

enum {
	FIRST_SLOT_COUNT = 64
};

void conv_contexts_deinit(struct conv_contexts *contexts)
{
	conv_vector_deinit(&contexts->all);
	conv_table_deinit(&contexts->by_call);
	free(contexts->slots);
	*contexts = (struct conv_contexts){ 0 };
}

size_t conv_context_chain(const struct conv_contexts *contexts, uint32_t context,
			  uint32_t calls[CONV_CALL_DEPTH_MAX])
{
	size_t depth = conv_context_depth(contexts, context);
	for (size_t i = depth; i > 0; i--) {
		calls[i - 1] = conv_context_at(contexts, context)->call_offset;
		context = conv_context_at(contexts, context)->caller;
	}
	return depth;
}

static bool would_recur(const struct conv_contexts *contexts, uint32_t caller, uint32_t call_offset)
{
	while (caller != CONV_NO_CALLER) {
		const struct conv_context *context = conv_context_at(contexts, caller);
		if (context->is_recursive || context->call_offset == call_offset)
			return true;
		caller = context->caller;
	}
	return false;
}

bool conv_contexts_enter(struct conv_contexts *contexts, uint32_t caller, uint32_t call_offset,
			 uint32_t *ret)
{
	uint64_t key = conv_offset_pair(caller, call_offset);
	*ret = (uint32_t)conv_table_get(&contexts->by_call, key);
	if (*ret != 0)
		return true;

	struct conv_context context = {
		.caller = caller,
		.call_offset = call_offset,
		.depth = (uint16_t)(conv_context_depth(contexts, caller) + 1),
		.is_recursive = would_recur(contexts, caller, call_offset),
	};
	assert(context.depth <= CONV_CALL_DEPTH_MAX);
	if (contexts->all.count == UINT32_MAX - 1 || !conv_vector_push(&contexts->all, context))
		return false;
	contexts->recursive_count += context.is_recursive;
	*ret = (uint32_t)contexts->all.count;
	return conv_table_set(&contexts->by_call, key, *ret);
}

static struct conv_context_count *find_slot(const struct conv_contexts *contexts,
					    struct conv_context_key key)
{
	size_t mask = contexts->slot_count - 1;
	uint64_t place = conv_offset_pair(key.kind, key.context) * 0xc2b2ae3d27d4eb4fU;
	for (size_t index = conv_hash_integer(key.pair ^ place) & mask;;
	     index = (index + 1) & mask) {
		struct conv_context_count *slot = &contexts->slots[index];
		if (slot->count == 0 || (slot->key.pair == key.pair && slot->key.kind == key.kind &&
					 slot->key.context == key.context))
			return slot;
	}
}

static bool reserve_slots(struct conv_contexts *contexts, size_t count)
{
	if (count <= contexts->slot_count / 2)
		return true;
	struct conv_contexts grown = { .slot_count = FIRST_SLOT_COUNT };
	while (count > grown.slot_count / 2)
		grown.slot_count *= 2;
	grown.slots = conv_allocate_slots(grown.slot_count, sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < contexts->slot_count; i++) {
		if (contexts->slots[i].count != 0)
			*find_slot(&grown, contexts->slots[i].key) = contexts->slots[i];
	}
	free(contexts->slots);
	contexts->slots = grown.slots;
	contexts->slot_count = grown.slot_count;
	return true;
}

bool conv_contexts_add(struct conv_contexts *contexts, struct conv_context_key key, uint64_t amount)
{
	if (!reserve_slots(contexts, contexts->used_slots + 1))
		return false;
	struct conv_context_count *slot = find_slot(contexts, key);
	contexts->used_slots += slot->count == 0;
	slot->key = key;
	conv_accumulate(&slot->count, amount);
	return true;
}

/* The copying of one set's contexts into another. */
struct transfer {
	struct conv_contexts *to;
	const struct conv_contexts *from;
	uint32_t *copies; /* by context of `from`; 0 until it is copied */
};

static bool copy_folded(struct transfer *transfer, uint32_t context, uint32_t *ret)
{
	uint32_t calls[CONV_CALL_DEPTH_MAX];
	size_t depth = conv_context_chain(transfer->from, context, calls);
	depth = conv_fold_recursion(calls, depth, SIZE_MAX);
	*ret = CONV_NO_CALLER;
	for (size_t i = 0; i < depth; i++) {
		if (!conv_contexts_enter(transfer->to, *ret, calls[i], ret))
			return false;
	}
	return true;
}

static bool copy_context(struct transfer *transfer, uint32_t context)
{
	uint32_t *copy = &transfer->copies[context];
	if (context == CONV_NO_CALLER || *copy != 0)
		return true;
	const struct conv_context *original = conv_context_at(transfer->from, context);
	if (original->is_recursive && transfer->to->is_folded && !transfer->from->is_folded)
		return copy_folded(transfer, context, copy);
	return copy_context(transfer, original->caller) &&
	       conv_contexts_enter(transfer->to, transfer->copies[original->caller],
				   original->call_offset, copy);
}

static uint32_t common_code_id(uint32_t a, uint32_t b)
{
	if (a == CONV_CODE_UNKNOWN || b == CONV_CODE_UNKNOWN)
		return a | b;
	return a == b ? a : CONV_CODE_MIXED;
}

static bool add_all(struct conv_contexts *contexts, const struct conv_contexts *other,
		    uint64_t weight)
{
	CONV_AUTO_FREE uint32_t *copies = calloc(other->all.count + 1, sizeof(*copies));
	if (!copies)
		return false;
	struct transfer transfer = { contexts, other, copies };
	for (size_t i = 0; i < other->slot_count; i++) {
		struct conv_context_count entry = other->slots[i];
		if (entry.count == 0)
			continue;
		if (!copy_context(&transfer, entry.key.context))
			return false;
		entry.key.context = copies[entry.key.context];
		if (!conv_contexts_add(contexts, entry.key,
				       conv_saturating_multiply(entry.count, weight)))
			return false;
	}
	conv_accumulate(&contexts->samples_unwound,
			conv_saturating_multiply(other->samples_unwound, weight));
	conv_accumulate(&contexts->samples_unreliable,
			conv_saturating_multiply(other->samples_unreliable, weight));
	contexts->code_id = common_code_id(contexts->code_id, other->code_id);
	return true;
}

static bool fold(struct conv_contexts *contexts)
{
	if (contexts->is_folded)
		return true;
	CONV_CLEANUP(conv_contexts_deinit) struct conv_contexts whole = *contexts;
	*contexts = (struct conv_contexts){ .is_folded = true };
	return add_all(contexts, &whole, 1);
}

bool conv_contexts_merge(struct conv_contexts *contexts, const struct conv_contexts *other,
			 uint64_t weight)
{
	if (other->is_folded && !fold(contexts))
		return false;
	/* Keys that arrive in hash order would pile up in a smaller table. */
	if (!contexts->is_folded && !reserve_slots(contexts, other->used_slots))
		return false;
	if (!add_all(contexts, other, weight))
		return false;
	return contexts->recursive_count <= CONV_RECURSIVE_CONTEXTS_MAX || fold(contexts);
}
