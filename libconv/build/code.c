#include "build/code.h"

static struct conv_error *add_start(struct conv_code_map *code, uint64_t link_addr)
{
	const struct conv_code_section *section = conv_image_section_at(code->image, link_addr);
	if (!section || section->holds_stubs)
		return NULL;
	return conv_vector_push(&code->starts, link_addr) ? NULL : conv_error_no_memory();
}

static struct conv_error *add_function_starts(struct conv_code_map *code,
					      struct conv_debuginfo *debuginfo)
{
	const struct conv_functions *functions;
	CONV_TRY(conv_debuginfo_functions_without_symbols(debuginfo, &functions));
	conv_vector_for_each(function, functions) {
		conv_vector_for_each(range, &(*function)->ranges)
			CONV_TRY(add_start(code, range->start));
	}
	return NULL;
}

struct conv_error *conv_code_map_init(struct conv_code_map *code, const struct conv_image *image,
				      struct conv_debuginfo *debuginfo,
				      const struct conv_counts *counts)
{
	code->image = image;
	code->offset_kind = counts->offset_kind;
	code->landmarks =
		(struct conv_landmarks){ .image = image, .debuginfo = debuginfo, .counts = counts };
	conv_vector_for_each(symbol, conv_image_symbols(image))
		CONV_TRY(add_start(code, symbol->link_addr));
	if (conv_image_symbols(image)->count > 0)
		return NULL;

	conv_vector_for_each(section, conv_image_code_sections(image))
		CONV_TRY(add_start(code, section->link_addr));
	if (debuginfo)
		CONV_TRY(add_function_starts(code, debuginfo));
	conv_vector_sort(&code->starts, conv_compare_addresses);
	return NULL;
}

void conv_code_map_deinit(struct conv_code_map *code)
{
	conv_vector_for_each(piece, &code->pieces)
		conv_vector_deinit(piece);
	conv_vector_deinit(&code->pieces);
	conv_vector_deinit(&code->starts);
	conv_vector_deinit(&code->unknown);
	conv_landmarks_deinit(&code->landmarks);
	conv_table_deinit(&code->piece_by_start);
}

bool conv_code_map_link_addr(const struct conv_code_map *code, uint32_t offset, uint64_t *ret)
{
	return offset != CONV_OFFSET_EXTERNAL &&
	       conv_image_place(code->image, code->offset_kind, offset, ret);
}

bool conv_code_map_covers(const struct conv_code_map *code, uint64_t link_addr)
{
	const struct conv_code_section *section = conv_image_section_at(code->image, link_addr);
	size_t after = conv_vector_partition(&code->starts, conv_address_is_at_most, &link_addr);
	return section && after > 0 && code->starts.items[after - 1] >= section->link_addr;
}

/*
 * On x86 the length of an unknown instruction is unknown too. All up to the next landmark lies on
 * one line and runs as one, so it can stand as a single instruction without changing any count.
 */
static struct conv_error *bridge_unknown(struct conv_code_map *code, uint64_t link_addr,
					 uint64_t end, struct conv_code_insns *piece,
					 uint64_t *next)
{
	CONV_TRY(conv_landmark_after(&code->landmarks, link_addr, next));
	*next = CONV_MIN(*next, end);
	while (link_addr < *next) {
		struct conv_insn bridge = { .kind = CONV_INSN_PLAIN,
					    .length = CONV_MIN(*next - link_addr, UINT8_MAX) };
		if (!conv_vector_push(piece, (struct conv_code_insn){ link_addr, bridge }) ||
		    !conv_vector_push(&code->unknown, link_addr))
			return conv_error_no_memory();
		link_addr += bridge.length;
	}
	return NULL;
}

static struct conv_error *decode_piece(struct conv_code_map *code, size_t index,
				       struct conv_code_insns *piece)
{
	uint64_t link_addr = code->starts.items[index];
	const struct conv_code_section *section = conv_image_section_at(code->image, link_addr);
	uint64_t end = section->link_addr + section->size;
	if (index + 1 < code->starts.count)
		end = CONV_MIN(end, code->starts.items[index + 1]);

	enum conv_machine machine = conv_image_machine(code->image);
	while (link_addr < end) {
		uint64_t distance = link_addr - section->link_addr;
		struct conv_insn decoded = conv_insn_decode(machine, section->bytes + distance,
							    section->size - distance);
		if (decoded.kind == CONV_INSN_INVALID && machine == CONV_MACHINE_X86_64) {
			CONV_TRY(bridge_unknown(code, link_addr, end, piece, &link_addr));
			continue;
		}
		if (decoded.kind != CONV_INSN_INVALID &&
		    !conv_vector_push(piece, (struct conv_code_insn){ link_addr, decoded }))
			return conv_error_no_memory();
		link_addr += decoded.length;
	}
	return NULL;
}

static struct conv_error *get_piece(struct conv_code_map *code, size_t index,
				    const struct conv_code_insns **ret)
{
	uint64_t position = conv_table_get(&code->piece_by_start, index);
	if (position == 0) {
		position = code->pieces.count + 1;
		if (!conv_vector_push(&code->pieces, (struct conv_code_insns){ 0 }) ||
		    !conv_table_set(&code->piece_by_start, index, position))
			return conv_error_no_memory();
		CONV_TRY(decode_piece(code, index, conv_vector_last(&code->pieces)));
	}
	*ret = &code->pieces.items[position - 1];
	return NULL;
}

static bool insn_is_before(const void *item, const void *link_addr)
{
	const struct conv_code_insn *insn = item;
	return insn->link_addr < *(const uint64_t *)link_addr;
}

struct conv_error *conv_code_map_next(struct conv_code_map *code, uint64_t start, uint64_t end,
				      const struct conv_code_insn **ret)
{
	*ret = NULL;
	size_t after = conv_vector_partition(&code->starts, conv_address_is_at_most, &start);
	for (size_t index = after > 0 ? after - 1 : 0;
	     index < code->starts.count && code->starts.items[index] < end; index++) {
		const struct conv_code_insns *piece;
		CONV_TRY(get_piece(code, index, &piece));
		size_t first = conv_vector_partition(piece, insn_is_before, &start);
		if (first < piece->count) {
			if (piece->items[first].link_addr < end)
				*ret = &piece->items[first];
			break;
		}
	}
	return NULL;
}

struct conv_error *conv_code_map_insn_over(struct conv_code_map *code, uint64_t link_addr,
					   const struct conv_code_insn **ret)
{
	*ret = NULL;
	if (!conv_code_map_covers(code, link_addr))
		return NULL;
	const struct conv_code_insns *piece;
	CONV_TRY(get_piece(
		code, conv_vector_partition(&code->starts, conv_address_is_at_most, &link_addr) - 1,
		&piece));
	uint64_t next_byte = link_addr + 1;
	size_t after = conv_vector_partition(piece, insn_is_before, &next_byte);
	const struct conv_code_insn *insn = after > 0 ? &piece->items[after - 1] : NULL;
	if (insn && link_addr - insn->link_addr < insn->decoded.length)
		*ret = insn;
	return NULL;
}

struct conv_error *conv_code_map_has_insn(struct conv_code_map *code, uint64_t link_addr, bool *ret)
{
	const struct conv_code_insn *insn;
	CONV_TRY(conv_code_map_insn_over(code, link_addr, &insn));
	*ret = insn && insn->link_addr == link_addr;
	return NULL;
}
