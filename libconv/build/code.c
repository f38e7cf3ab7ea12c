#include "build/code.h"

#include "base/workers.h"
#include "image/unwind_table.h"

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

static struct conv_error *add_unwind_starts(struct conv_code_map *code)
{
	CONV_AUTO_VECTOR struct conv_link_addrs starts = { 0 };
	CONV_TRY(conv_image_unwind_starts(code->image, &starts));
	conv_vector_for_each(start, &starts)
		CONV_TRY(add_start(code, *start));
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
	CONV_TRY(debuginfo ? add_function_starts(code, debuginfo) : add_unwind_starts(code));
	conv_vector_sort(&code->starts, conv_compare_addresses);
	return NULL;
}

void conv_code_map_deinit(struct conv_code_map *code)
{
	conv_vector_for_each(piece, &code->pieces)
		conv_vector_deinit(&piece->insns);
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

/* How many pieces start at or below the address. Most questions are about the latest piece. */
static size_t pieces_through(struct conv_code_map *code, uint64_t link_addr)
{
	size_t after = code->latest_piece + 1;
	if (after < code->starts.count && code->starts.items[after - 1] <= link_addr &&
	    link_addr < code->starts.items[after])
		return after;
	after = conv_vector_partition(&code->starts, conv_address_is_at_most, &link_addr);
	code->latest_piece = after > 0 ? after - 1 : 0;
	return after;
}

bool conv_code_map_covers(struct conv_code_map *code, uint64_t link_addr)
{
	const struct conv_code_section *section = conv_image_section_at(code->image, link_addr);
	size_t after = pieces_through(code, link_addr);
	return section && after > 0 && code->starts.items[after - 1] >= section->link_addr;
}

bool conv_code_map_starts_piece(struct conv_code_map *code, uint64_t link_addr)
{
	size_t after = pieces_through(code, link_addr);
	return after > 0 && code->starts.items[after - 1] == link_addr;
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

static uint64_t piece_end(const struct conv_code_map *code, size_t index)
{
	const struct conv_code_section *section =
		conv_image_section_at(code->image, code->starts.items[index]);
	uint64_t end = section->link_addr + section->size;
	return index + 1 < code->starts.count ? CONV_MIN(end, code->starts.items[index + 1]) : end;
}

/* Goes on to the piece's end, or to bytes that need a bridge. Threads may do different pieces. */
static struct conv_error *decode_known(const struct conv_code_map *code,
				       struct conv_code_piece *piece)
{
	if (piece->next >= piece->end)
		return NULL;
	const struct conv_code_section *section = conv_image_section_at(code->image, piece->next);
	enum conv_machine machine = conv_image_machine(code->image);
	while (piece->next < piece->end) {
		uint64_t distance = piece->next - section->link_addr;
		struct conv_insn decoded = conv_insn_decode(machine, section->bytes + distance,
							    section->size - distance);
		if (decoded.kind == CONV_INSN_INVALID && machine == CONV_MACHINE_X86_64)
			break;
		if (decoded.kind != CONV_INSN_INVALID &&
		    !conv_vector_push(&piece->insns,
				      (struct conv_code_insn){ piece->next, decoded }))
			return conv_error_no_memory();
		piece->next += decoded.length;
	}
	return NULL;
}

/* It may not be decoded yet, and moves when another is added. NULL if out of memory. */
static struct conv_code_piece *find_piece(struct conv_code_map *code, size_t index)
{
	uint64_t position = conv_table_get(&code->piece_by_start, index);
	if (position > 0)
		return &code->pieces.items[position - 1];
	struct conv_code_piece added = { .next = code->starts.items[index],
					 .end = piece_end(code, index) };
	if (!conv_vector_push(&code->pieces, added) ||
	    !conv_table_set(&code->piece_by_start, index, code->pieces.count))
		return NULL;
	return conv_vector_last(&code->pieces);
}

static struct conv_error *get_piece(struct conv_code_map *code, size_t index,
				    const struct conv_code_insns **ret)
{
	struct conv_code_piece *piece = find_piece(code, index);
	if (!piece)
		return conv_error_no_memory();
	while (piece->next < piece->end) {
		CONV_TRY(decode_known(code, piece));
		if (piece->next < piece->end)
			CONV_TRY(bridge_unknown(code, piece->next, piece->end, &piece->insns,
						&piece->next));
	}
	*ret = &piece->insns;
	return NULL;
}

static struct conv_error *decode_job(void *context, size_t worker, size_t job)
{
	(void)worker;
	struct conv_code_map *code = context;
	/* Neighbours share a cache line, so the work is done on a copy. */
	struct conv_code_piece piece = code->pieces.items[job];
	struct conv_error *error = decode_known(code, &piece);
	code->pieces.items[job] = piece;
	return error;
}

struct conv_error *conv_code_map_prepare(struct conv_code_map *code,
					 const struct conv_table_entries *counted)
{
	conv_vector_for_each(entry, counted) {
		uint64_t link_addr;
		if (conv_code_map_link_addr(code, conv_pair_second(entry->key), &link_addr) &&
		    conv_code_map_covers(code, link_addr) &&
		    !find_piece(code, pieces_through(code, link_addr) - 1))
			return conv_error_no_memory();
	}
	return conv_run_jobs(code->pieces.count, conv_worker_count(code->thread_count), decode_job,
			     code);
}

static bool insn_is_before(const void *item, const void *link_addr)
{
	const struct conv_code_insn *insn = item;
	return insn->link_addr < *(const uint64_t *)link_addr;
}

/* How many instructions start below the address. Most questions are near the latest. */
static size_t insns_before(struct conv_code_map *code, const struct conv_code_insns *piece,
			   uint64_t link_addr)
{
	enum {
		NEARBY = 8
	};
	size_t count = code->latest_insn > NEARBY ? code->latest_insn - NEARBY : 0;
	size_t limit = code->latest_insn + NEARBY;
	if (limit >= piece->count || piece->items[count].link_addr >= link_addr ||
	    piece->items[limit].link_addr < link_addr)
		count = conv_vector_partition(piece, insn_is_before, &link_addr);
	else
		while (piece->items[count].link_addr < link_addr)
			count++;
	code->latest_insn = count;
	return count;
}

struct conv_error *conv_code_map_next(struct conv_code_map *code, uint64_t start, uint64_t end,
				      const struct conv_code_insn **ret)
{
	*ret = NULL;
	size_t after = pieces_through(code, start);
	for (size_t index = after > 0 ? after - 1 : 0;
	     index < code->starts.count && code->starts.items[index] < end; index++) {
		const struct conv_code_insns *piece;
		CONV_TRY(get_piece(code, index, &piece));
		size_t first = insns_before(code, piece, start);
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
	CONV_TRY(get_piece(code, pieces_through(code, link_addr) - 1, &piece));
	size_t after = insns_before(code, piece, link_addr + 1);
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
