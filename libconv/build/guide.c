#include "build/guide.h"

#include <zlib.h>

#include "build/thunks.h"

/* Code that is not described as a function, such as the C library's start, has no prologue. */
static struct conv_error *starts_function(struct conv_image_guide *guide, uint64_t link_addr,
					  bool *ret)
{
	*ret = conv_code_map_has_label(guide->code, link_addr);
	if (!guide->debuginfo)
		return NULL;
	const struct conv_function_range *range;
	struct conv_error *error = conv_debuginfo_range_at(guide->debuginfo, link_addr, &range);
	if (!error)
		*ret = range && range->start == link_addr;
	else if (conv_error_kind(error) == CONV_NO_MEMORY)
		return error;
	/* Making the profile reports what is wrong with the debug info. */
	conv_error_destroy(error);
	return NULL;
}

/* As in llvm-profgen: the first two instructions of a function, and the last two up to a return. */
static struct conv_error *lacks_frame(struct conv_image_guide *guide,
				      const struct conv_code_insn *insn,
				      const struct conv_code_insn *previous, bool *ret)
{
	const struct conv_code_insn *next;
	CONV_TRY(conv_code_map_insn_over(guide->code, insn->link_addr + insn->decoded.length,
					 &next));
	*ret = insn->decoded.kind == CONV_INSN_RETURN ||
	       (next && next->decoded.kind == CONV_INSN_RETURN);
	if (!*ret)
		CONV_TRY(starts_function(guide, insn->link_addr, ret));
	if (!*ret && previous)
		CONV_TRY(starts_function(guide, previous->link_addr, ret));
	return NULL;
}

static struct conv_error *find_thunk(const struct conv_image_guide *guide, uint64_t link_addr,
				     struct conv_thunk *ret)
{
	struct conv_error *error =
		conv_thunk_at(guide->code->image, guide->debuginfo, link_addr, ret);
	if (error && conv_error_kind(error) == CONV_NO_MEMORY)
		return error;
	conv_error_destroy(error);
	return NULL;
}

static struct conv_error *find_thunk_facts(const struct conv_image_guide *guide,
					   const struct conv_code_insn *insn,
					   struct conv_insn_facts *facts)
{
	struct conv_thunk thunk;
	CONV_TRY(find_thunk(guide, insn->link_addr, &thunk));
	facts->thunk_branches = thunk.branch_count;
	if (!insn->decoded.has_target || insn->decoded.kind == CONV_INSN_CALL)
		return NULL;
	CONV_TRY(find_thunk(guide, conv_code_insn_target(insn), &thunk));
	facts->is_return = thunk.kind == CONV_THUNK_RETURN;
	facts->lacks_frame |= facts->is_return;
	return NULL;
}

static struct conv_error *find_facts(struct conv_image_guide *guide, uint32_t offset,
				     struct conv_insn_facts *facts)
{
	uint64_t link_addr;
	const struct conv_code_insn *insn = NULL;
	if (conv_code_map_link_addr(guide->code, offset, &link_addr))
		CONV_TRY(conv_code_map_insn_over(guide->code, link_addr, &insn));
	if (!insn || insn->link_addr != link_addr)
		return NULL;
	const struct conv_code_insn *previous;
	CONV_TRY(conv_code_map_insn_over(guide->code, link_addr - 1, &previous));

	facts->is_insn = true;
	facts->is_call = insn->decoded.kind == CONV_INSN_CALL;
	facts->is_return = insn->decoded.kind == CONV_INSN_RETURN;
	if (previous && previous->decoded.kind == CONV_INSN_CALL)
		facts->call_length = (uint8_t)(link_addr - previous->link_addr);
	CONV_TRY(lacks_frame(guide, insn, previous, &facts->lacks_frame));
	return find_thunk_facts(guide, insn, facts);
}

static struct conv_error *describe(struct conv_code_guide *base, uint32_t offset,
				   struct conv_insn_facts *ret)
{
	struct conv_image_guide *guide = (struct conv_image_guide *)base;
	pthread_mutex_lock(&guide->lock);
	struct conv_error *error = find_facts(guide, offset, ret);
	pthread_mutex_unlock(&guide->lock);
	return error;
}

static struct conv_error *is_straight(struct conv_code_guide *base, uint32_t first, uint32_t last,
				      bool *ret)
{
	struct conv_image_guide *guide = (struct conv_image_guide *)base;
	uint64_t first_link_addr;
	uint64_t last_link_addr;
	*ret = false;
	if (!conv_code_map_link_addr(guide->code, first, &first_link_addr) ||
	    !conv_code_map_link_addr(guide->code, last, &last_link_addr))
		return NULL;
	pthread_mutex_lock(&guide->lock);
	struct conv_error *error =
		conv_code_is_straight(guide->code, first_link_addr, last_link_addr, ret);
	pthread_mutex_unlock(&guide->lock);
	return error;
}

void conv_image_guide_init(struct conv_image_guide *guide, struct conv_code_map *code,
			   struct conv_debuginfo *debuginfo)
{
	*guide = (struct conv_image_guide){
		.guide = { describe, is_straight, conv_image_code_id(code->image) },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.code = code,
		.debuginfo = debuginfo,
	};
}

uint32_t conv_image_code_id(const struct conv_image *image)
{
	const struct conv_build_id *id = conv_image_build_id(image);
	return id->size > 0 ? (uint32_t)crc32_z(0, id->bytes, id->size) : CONV_CODE_UNKNOWN;
}
