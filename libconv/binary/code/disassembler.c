#include "binary/code/disassembler.h"

#include <zlib.h>

#include "binary/code/thunk_shapes.h"

/* Code that is not described as a function, such as the C library's start, has no prologue. */
static struct conv_error *starts_function(struct conv_code_map *code, uint64_t link_addr, bool *ret)
{
	*ret = conv_code_map_has_label(code, link_addr);
	if (!code->debuginfo)
		return NULL;
	const struct conv_function_range *range;
	struct conv_error *error = conv_debuginfo_range_at(code->debuginfo, link_addr, &range);
	if (!error)
		*ret = range && range->start == link_addr;
	/* Making the profile reports what is wrong with the debug info. */
	return conv_keep_if_fatal(error);
}

/* As in llvm-profgen: the first two instructions of a function, and the last two up to a return. */
static struct conv_error *lacks_frame(struct conv_code_map *code, const struct conv_code_insn *insn,
				      const struct conv_code_insn *previous, bool *ret)
{
	const struct conv_code_insn *next;
	CONV_TRY(conv_code_map_insn_over(code, insn->link_addr + insn->decoded.length, &next));
	*ret = insn->decoded.kind == CONV_INSN_RETURN ||
	       (next && next->decoded.kind == CONV_INSN_RETURN);
	if (!*ret)
		CONV_TRY(starts_function(code, insn->link_addr, ret));
	if (!*ret && previous)
		CONV_TRY(starts_function(code, previous->link_addr, ret));
	return NULL;
}

static struct conv_error *find_thunk(const struct conv_code_map *code, uint64_t link_addr,
				     struct conv_thunk *ret)
{
	return conv_keep_if_fatal(conv_thunk_at(code->image, code->debuginfo, link_addr, ret));
}

static struct conv_error *find_thunk_facts(const struct conv_code_map *code,
					   const struct conv_code_insn *insn,
					   struct conv_insn_facts *facts)
{
	struct conv_thunk thunk;
	CONV_TRY(find_thunk(code, insn->link_addr, &thunk));
	facts->thunk_branches = thunk.branch_count;
	if (!insn->decoded.has_target || insn->decoded.kind == CONV_INSN_CALL)
		return NULL;
	CONV_TRY(find_thunk(code, conv_code_insn_target(insn), &thunk));
	facts->is_return = thunk.kind == CONV_THUNK_RETURN;
	facts->lacks_frame |= facts->is_return;
	return NULL;
}

static struct conv_error *find_facts(struct conv_code_map *code, uint32_t offset,
				     struct conv_insn_facts *facts)
{
	uint64_t link_addr;
	const struct conv_code_insn *insn = NULL;
	if (conv_code_map_link_addr(code, offset, &link_addr))
		CONV_TRY(conv_code_map_insn_over(code, link_addr, &insn));
	if (!insn || insn->link_addr != link_addr)
		return NULL;
	const struct conv_code_insn *previous;
	CONV_TRY(conv_code_map_insn_over(code, link_addr - 1, &previous));

	facts->is_insn = true;
	facts->is_call = insn->decoded.kind == CONV_INSN_CALL;
	facts->is_return = insn->decoded.kind == CONV_INSN_RETURN;
	if (previous && previous->decoded.kind == CONV_INSN_CALL)
		facts->call_length = (uint8_t)(link_addr - previous->link_addr);
	CONV_TRY(lacks_frame(code, insn, previous, &facts->lacks_frame));
	return find_thunk_facts(code, insn, facts);
}

struct conv_error *conv_disassembler_describe(struct conv_disassembler *disassembler,
					      uint32_t offset, struct conv_insn_facts *ret)
{
	pthread_mutex_lock(&disassembler->lock);
	struct conv_error *error = find_facts(disassembler->code, offset, ret);
	pthread_mutex_unlock(&disassembler->lock);
	return error;
}

struct conv_error *conv_disassembler_is_straight(struct conv_disassembler *disassembler,
						 uint32_t first, uint32_t last, bool *ret)
{
	struct conv_code_map *code = disassembler->code;
	uint64_t start;
	uint64_t end;
	*ret = false;
	if (!conv_code_map_link_addr(code, first, &start) ||
	    !conv_code_map_link_addr(code, last, &end))
		return NULL;
	struct conv_clear_stretch clear = { start, start };
	bool has_barrier = true;
	pthread_mutex_lock(&disassembler->lock);
	struct conv_error *error = conv_code_find_barrier(code, &clear, start, end, &has_barrier);
	pthread_mutex_unlock(&disassembler->lock);
	*ret = start <= end && !has_barrier;
	return error;
}

uint32_t conv_image_code_id(const struct conv_image *image)
{
	const struct conv_build_id *id = conv_image_build_id(image);
	return id->size > 0 ? (uint32_t)crc32_z(0, id->bytes, id->size) : CONV_CODE_UNKNOWN;
}
