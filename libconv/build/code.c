#include "build/code.h"

static int compare_addresses(const void *left, const void *right)
{
	return CONV_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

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
	CONV_TRY(conv_debuginfo_all_functions(debuginfo, &functions));
	conv_vector_for_each(function, functions) {
		conv_vector_for_each(range, &(*function)->ranges)
			CONV_TRY(add_start(code, range->start));
	}
	return NULL;
}

struct conv_error *conv_code_map_init(struct conv_code_map *code, const struct conv_image *image,
				      struct conv_debuginfo *debuginfo,
				      enum conv_offset_kind offset_kind)
{
	code->image = image;
	code->offset_kind = offset_kind;
	conv_vector_for_each(symbol, conv_image_symbols(image))
		CONV_TRY(add_start(code, symbol->link_addr));
	if (conv_image_symbols(image)->count > 0)
		return NULL;

	conv_vector_for_each(section, conv_image_code_sections(image))
		CONV_TRY(add_start(code, section->link_addr));
	if (debuginfo)
		CONV_TRY(add_function_starts(code, debuginfo));
	conv_vector_sort(&code->starts, compare_addresses);
	return NULL;
}

void conv_code_map_deinit(struct conv_code_map *code)
{
	conv_vector_for_each(piece, &code->pieces)
		conv_vector_deinit(piece);
	conv_vector_deinit(&code->pieces);
	conv_vector_deinit(&code->starts);
	conv_table_deinit(&code->piece_by_start);
}

bool conv_code_map_link_addr(const struct conv_code_map *code, uint32_t offset, uint64_t *ret)
{
	return offset != CONV_OFFSET_EXTERNAL &&
	       conv_image_place(code->image, code->offset_kind, offset, ret);
}

static bool starts_by(const void *item, const void *link_addr)
{
	return *(const uint64_t *)item <= *(const uint64_t *)link_addr;
}

bool conv_code_map_covers(const struct conv_code_map *code, uint64_t link_addr)
{
	const struct conv_code_section *section = conv_image_section_at(code->image, link_addr);
	size_t after = conv_vector_partition(&code->starts, starts_by, &link_addr);
	return section && after > 0 && code->starts.items[after - 1] >= section->link_addr;
}

static struct conv_error *decode_piece(const struct conv_code_map *code, size_t index,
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
	size_t after = conv_vector_partition(&code->starts, starts_by, &start);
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
	CONV_TRY(get_piece(code, conv_vector_partition(&code->starts, starts_by, &link_addr) - 1,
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
