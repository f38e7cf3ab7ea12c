#include "binary/code/code.h"

#include "base/host/workers.h"
#include "base/radix.h"
#include "binary/code/fit.h"
#include "binary/image/unwind_table.h"

static struct conv_error *add_label(struct conv_code_map *code, uint64_t link_addr)
{
	if (!conv_code_map_covers(code, link_addr) || conv_vector_push(&code->labels, link_addr))
		return NULL;
	return conv_error_no_memory();
}

struct conv_error *conv_code_map_init(struct conv_code_map *code, const struct conv_image *image,
				      struct conv_debuginfo *debuginfo,
				      const struct conv_counts *counts)
{
	code->image = image;
	code->debuginfo = debuginfo;
	code->offset_kind = counts->offset_kind;
	code->insn_starts = (struct conv_insn_starts){ .image = image,
						       .debuginfo = debuginfo,
						       .counts = counts };
	conv_vector_for_each(section, conv_image_code_sections(image))
		CONV_TRY(add_label(code, section->link_addr));
	conv_vector_for_each(symbol, conv_image_symbols(image))
		CONV_TRY(add_label(code, symbol->link_addr));
	CONV_AUTO_VECTOR struct conv_link_addrs unwound = { 0 };
	CONV_TRY(conv_image_unwind_starts(image, &unwound));
	conv_vector_for_each(start, &unwound)
		CONV_TRY(add_label(code, *start));
	return conv_vector_sort_by_key(&code->labels) ? NULL : conv_error_no_memory();
}

void conv_code_map_deinit(struct conv_code_map *code)
{
	conv_vector_for_each(piece, &code->pieces)
		conv_vector_deinit(&piece->insns);
	conv_vector_deinit(&code->pieces);
	conv_vector_deinit(&code->labels);
	conv_vector_deinit(&code->arrivals);
	conv_vector_deinit(&code->unknown);
	conv_insn_starts_deinit(&code->insn_starts);
	conv_table_deinit(&code->piece_by_start);
}

bool conv_code_map_link_addr(const struct conv_code_map *code, uint32_t offset, uint64_t *ret)
{
	return offset != CONV_OFFSET_EXTERNAL &&
	       conv_image_place(code->image, code->offset_kind, offset, ret);
}

/* Most questions are about the same piece as the one before. NULL if this one is not. */
static inline struct conv_code_piece *latest_piece_at(const struct conv_code_map *code,
						      uint64_t link_addr)
{
	if (code->pieces.count == 0)
		return NULL;
	struct conv_code_piece *piece = &code->pieces.items[code->latest_piece];
	return piece->start <= link_addr && link_addr < piece->end ? piece : NULL;
}

bool conv_code_map_covers(const struct conv_code_map *code, uint64_t link_addr)
{
	if (latest_piece_at(code, link_addr))
		return true;
	const struct conv_code_section *section = conv_image_section_at(code->image, link_addr);
	return section && !section->holds_stubs;
}

/* 0 if there is none. */
static uint64_t label_through(const struct conv_code_map *code, uint64_t link_addr)
{
	size_t after = conv_vector_partition(&code->labels, conv_address_is_at_most, &link_addr);
	return after > 0 ? code->labels.items[after - 1] : 0;
}

/* UINT64_MAX if there is none. */
static uint64_t label_after(const struct conv_code_map *code, uint64_t link_addr)
{
	size_t after = conv_vector_partition(&code->labels, conv_address_is_at_most, &link_addr);
	return after < code->labels.count ? code->labels.items[after] : UINT64_MAX;
}

bool conv_code_map_has_label(const struct conv_code_map *code, uint64_t link_addr)
{
	return label_through(code, link_addr) == link_addr;
}

/*
 * On x86 the length of an unknown instruction is unknown too. All up to the next known start lies
 * on one line and runs as one, so it can stand as a single instruction without changing any count.
 */
static struct conv_error *bridge_unknown(struct conv_code_map *code, uint64_t link_addr,
					 uint64_t end, struct conv_code_insns *piece,
					 uint64_t *next)
{
	CONV_TRY(conv_insn_start_after(&code->insn_starts, link_addr, next));
	*next = CONV_MIN(*next, CONV_MIN(end, label_after(code, link_addr)));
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

enum {
	TARGET_SLOTS = 256,
	RESTARTS_MAX = 32, /* in a piece, which keeps the time linear */
};

/* What follows a jump may be data, whose last bytes would swallow the start of the next code. */
struct sweep {
	uint64_t targets[TARGET_SLOTS]; /* of recent branches, each in the slot of its low bits */
	bool may_be_data;
};

static bool is_target(const struct sweep *sweep, uint64_t link_addr)
{
	return sweep->targets[link_addr % TARGET_SLOTS] == link_addr;
}

/* The first byte of the instruction that a branch is known to lead to, or else its end. */
static uint64_t first_reached(const struct conv_code_map *code, const struct sweep *sweep,
			      const struct conv_code_insn *insn)
{
	uint64_t byte = insn->link_addr;
	uint64_t end = byte + insn->decoded.length;
	size_t after = conv_vector_partition(&code->arrivals, conv_address_is_at_most, &byte);
	if (after > 0 && code->arrivals.items[after - 1] == byte)
		return byte;
	if (after < code->arrivals.count)
		end = CONV_MIN(end, code->arrivals.items[after]);
	while (byte < end && !is_target(sweep, byte))
		byte++;
	return byte;
}

static bool insn_is_before(const void *item, const void *link_addr)
{
	const struct conv_code_insn *insn = item;
	return insn->link_addr < *(const uint64_t *)link_addr;
}

/* A branch back into an instruction shows that to be data. This drops all that came after it. */
static bool restarts_at(struct conv_code_piece *piece, uint64_t target)
{
	size_t count = conv_vector_partition(&piece->insns, insn_is_before, &target);
	if (count == 0 || count == piece->insns.count || piece->restarts == RESTARTS_MAX ||
	    piece->insns.items[count].link_addr == target)
		return false;
	const struct conv_code_insn *over = &piece->insns.items[count - 1];
	if (target - over->link_addr >= over->decoded.length)
		return false;
	piece->insns.count = count;
	piece->restarts++;
	return true;
}

/* Gives the address at which decoding goes on after the instruction. */
static uint64_t sweep_past(const struct conv_code_map *code, struct sweep *sweep,
			   struct conv_code_piece *piece, const struct conv_code_insn *insn)
{
	uint64_t next = insn->link_addr + insn->decoded.length;
	uint64_t reached = sweep->may_be_data ? first_reached(code, sweep, insn) : insn->link_addr;
	if (reached > insn->link_addr)
		return reached;
	uint64_t target = insn->decoded.has_target ? conv_code_insn_target(insn) : 0;
	if (piece->start < target && target < insn->link_addr && restarts_at(piece, target)) {
		sweep->may_be_data = false;
		return target;
	}
	bool leads_ahead = next < target && target < piece->end;
	if (leads_ahead)
		sweep->targets[target % TARGET_SLOTS] = target;
	enum conv_insn_kind kind = insn->decoded.kind;
	sweep->may_be_data = kind == CONV_INSN_DIRECT_JUMP || kind == CONV_INSN_INDIRECT_JUMP ||
			     kind == CONV_INSN_RETURN || (kind == CONV_INSN_CALL && leads_ahead);
	return next;
}

/* Goes on to the piece's end, or to bytes that need a bridge. Threads may do different pieces. */
static struct conv_error *decode_known(const struct conv_code_map *code,
				       struct conv_insn_memo *memo, struct conv_code_piece *piece)
{
	if (piece->next >= piece->end)
		return NULL;
	const struct conv_code_section *section = conv_image_section_at(code->image, piece->next);
	enum conv_machine machine = conv_image_machine(code->image);
	struct sweep sweep = { 0 };
	while (piece->next < piece->end) {
		uint64_t distance = piece->next - section->link_addr;
		struct conv_insn decoded = conv_insn_recall(
			memo, machine, section->bytes + distance, section->size - distance);
		if (decoded.kind == CONV_INSN_INVALID && machine == CONV_MACHINE_X86_64)
			break;
		struct conv_code_insn insn = { piece->next, decoded };
		if (decoded.kind != CONV_INSN_INVALID && !conv_vector_push(&piece->insns, insn))
			return conv_error_no_memory();
		piece->next = sweep_past(code, &sweep, piece, &insn);
	}
	return NULL;
}

/* The address is covered. */
static struct conv_error *bound_piece(struct conv_code_map *code, uint64_t link_addr,
				      struct conv_code_piece *ret)
{
	struct conv_stretch stretch = { .end = UINT64_MAX };
	if (code->debuginfo)
		CONV_TRY(conv_debuginfo_stretch_at(code->debuginfo, link_addr, &stretch));
	const struct conv_code_section *section = conv_image_section_at(code->image, link_addr);
	*ret = (struct conv_code_piece){
		.start = CONV_MAX(stretch.start, section->link_addr),
		.next = CONV_MAX(stretch.first_insn, section->link_addr),
		.end = CONV_MIN(stretch.end, section->link_addr + section->size),
	};
	if (!stretch.is_compiled) {
		ret->start = CONV_MAX(ret->start, label_through(code, link_addr));
		ret->next = ret->start;
		ret->end = CONV_MIN(ret->end, label_after(code, link_addr));
	}
	return NULL;
}

/* The piece of a covered address. It may not be decoded yet, and moves when another is added. */
static struct conv_error *find_piece(struct conv_code_map *code, uint64_t link_addr,
				     struct conv_code_piece **ret)
{
	if ((*ret = latest_piece_at(code, link_addr)))
		return NULL;
	struct conv_code_piece bounds;
	CONV_TRY(bound_piece(code, link_addr, &bounds));
	uint64_t position = conv_table_get(&code->piece_by_start, bounds.start);
	if (position == 0) {
		position = code->pieces.count + 1;
		if (!conv_vector_push(&code->pieces, bounds) ||
		    !conv_table_set(&code->piece_by_start, bounds.start, position))
			return conv_error_no_memory();
	}
	code->latest_piece = position - 1;
	*ret = &code->pieces.items[code->latest_piece];
	return NULL;
}

static inline struct conv_error *get_piece(struct conv_code_map *code, uint64_t link_addr,
					   const struct conv_code_piece **ret)
{
	struct conv_code_piece *piece = latest_piece_at(code, link_addr);
	if (!piece)
		CONV_TRY(find_piece(code, link_addr, &piece));
	while (piece->next < piece->end) {
		CONV_TRY(decode_known(code, NULL, piece));
		if (piece->next < piece->end)
			CONV_TRY(bridge_unknown(code, piece->next, piece->end, &piece->insns,
						&piece->next));
	}
	*ret = piece;
	return NULL;
}

struct decoding {
	struct conv_code_map *code;
	struct conv_insn_memo *memos; /* by worker */
};

static struct conv_error *decode_job(void *context, size_t worker, size_t job)
{
	const struct decoding *decoding = context;
	struct conv_code_map *code = decoding->code;
	/* Neighbours share a cache line, so the work is done on a copy. */
	struct conv_code_piece piece = code->pieces.items[job];
	struct conv_error *error = decode_known(code, &decoding->memos[worker], &piece);
	code->pieces.items[job] = piece;
	return error;
}

/*
 * Hits give none, since they would make any build fit. Nor does a kernel, whose calls may have
 * become shorter, and then return to the middle of those in the file.
 */
static struct conv_error *list_arrivals(struct conv_code_map *code,
					const struct conv_table_entries *counted)
{
	if (conv_code_is_kernel(code->image, code->offset_kind))
		return NULL;
	conv_vector_for_each(entry, counted) {
		uint32_t start = conv_pair_first(entry->key);
		uint64_t link_addr;
		if (start != 0 && entry->value >= CONV_RECURRING_COUNT &&
		    conv_code_map_link_addr(code, start, &link_addr) &&
		    !conv_vector_push(&code->arrivals, link_addr))
			return conv_error_no_memory();
	}
	return conv_vector_sort_by_key(&code->arrivals) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_code_map_prepare(struct conv_code_map *code,
					 const struct conv_table_entries *counted)
{
	CONV_TRY(list_arrivals(code, counted));
	conv_vector_for_each(entry, counted) {
		uint64_t link_addr;
		struct conv_code_piece *piece;
		if (conv_code_map_link_addr(code, conv_pair_second(entry->key), &link_addr) &&
		    conv_code_map_covers(code, link_addr))
			CONV_TRY(find_piece(code, link_addr, &piece));
	}
	size_t workers = conv_worker_count(code->thread_count);
	CONV_AUTO_FREE struct conv_insn_memo *memos = calloc(workers, sizeof(*memos));
	if (!memos)
		return conv_error_no_memory();
	return conv_run_jobs(code->pieces.count, workers, decode_job,
			     &(struct decoding){ code, memos });
}

/* How many instructions start below the address. Most questions are near the latest. */
static size_t insns_before(struct conv_code_map *code, const struct conv_code_insns *piece,
			   uint64_t link_addr)
{
	enum {
		NEARBY = 8,
		FETCH_AHEAD = 48,
	};
	size_t count = CONV_MIN(code->latest_insn, piece->count);
	for (int steps = 0;; steps++) {
		if (count < piece->count && piece->items[count].link_addr < link_addr)
			count++;
		else if (count > 0 && piece->items[count - 1].link_addr >= link_addr)
			count--;
		else
			break;
		if (steps == NEARBY)
			count = conv_vector_partition(piece, insn_is_before, &link_addr);
	}
	code->latest_insn = count;
	if (count + FETCH_AHEAD < piece->count)
		__builtin_prefetch(&piece->items[count + FETCH_AHEAD]);
	return count;
}

struct conv_error *conv_code_map_next(struct conv_code_map *code, uint64_t start, uint64_t end,
				      const struct conv_code_insn **ret)
{
	*ret = NULL;
	while (start < end) {
		if (!conv_code_map_covers(code, start)) {
			start = label_after(code, start);
			continue;
		}
		const struct conv_code_piece *piece;
		CONV_TRY(get_piece(code, start, &piece));
		size_t first = insns_before(code, &piece->insns, start);
		if (first < piece->insns.count) {
			if (piece->insns.items[first].link_addr < end)
				*ret = &piece->insns.items[first];
			break;
		}
		start = piece->end;
	}
	return NULL;
}

struct conv_error *conv_code_map_insn_over(struct conv_code_map *code, uint64_t link_addr,
					   const struct conv_code_insn **ret)
{
	*ret = NULL;
	if (!conv_code_map_covers(code, link_addr))
		return NULL;
	const struct conv_code_piece *piece;
	CONV_TRY(get_piece(code, link_addr, &piece));
	size_t after = insns_before(code, &piece->insns, link_addr + 1);
	const struct conv_code_insn *insn = after > 0 ? &piece->insns.items[after - 1] : NULL;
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

struct conv_error *conv_code_find_barrier(struct conv_code_map *code,
					  struct conv_clear_stretch *clear, uint64_t first,
					  uint64_t last, bool *found)
{
	if (first < clear->start || first > clear->end)
		*clear = (struct conv_clear_stretch){ first, first };
	while (clear->end < last) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(code, clear->end, last, &insn));
		if (insn && conv_is_barrier(insn->decoded.kind))
			break;
		clear->end = insn ? insn->link_addr + 1 : last;
	}
	*found = clear->end < last;
	return NULL;
}
