#include "build/flow.h"

#include "base/radix.h"

/* No instruction that starts in [start, end) is a barrier. */
struct clear_stretch {
	uint64_t start;
	uint64_t end;
};

void conv_flow_deinit(struct conv_flow *flow)
{
	conv_vector_deinit(&flow->runs);
	conv_vector_deinit(&flow->branches);
}

static bool translate(struct conv_code_map *code, uint32_t offset, uint64_t *link_addr)
{
	return conv_code_map_link_addr(code, offset, link_addr) &&
	       conv_code_map_covers(code, *link_addr);
}

/* Only a mapping of the file proves that an offset was meant for it. */
static bool is_outside_code(const struct conv_code_map *code, uint32_t offset)
{
	uint64_t link_addr;
	return code->offset_kind == CONV_OFFSETS_IN_FILE &&
	       !(conv_code_map_link_addr(code, offset, &link_addr) &&
		 conv_image_section_at(code->image, link_addr));
}

/* An indirect jump cannot fall through either, but llvm-profgen lets a run cross it. */
static bool is_barrier(enum conv_insn_kind kind)
{
	return kind == CONV_INSN_CALL || kind == CONV_INSN_RETURN || kind == CONV_INSN_DIRECT_JUMP;
}

/* Ranges come by rising start, so remembering `clear` visits each instruction about once. */
static struct conv_error *find_barrier(struct conv_code_map *code, struct clear_stretch *clear,
				       uint64_t first, uint64_t last, bool *found)
{
	if (first < clear->start || first > clear->end)
		*clear = (struct clear_stretch){ first, first };
	while (clear->end < last) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(code, clear->end, last, &insn));
		if (insn && is_barrier(insn->decoded.kind))
			break;
		clear->end = insn ? insn->link_addr + 1 : last;
	}
	*found = clear->end < last;
	return NULL;
}

struct conv_error *conv_code_is_straight(struct conv_code_map *code, uint64_t first, uint64_t last,
					 bool *ret)
{
	struct clear_stretch clear = { first, first };
	bool has_barrier;
	CONV_TRY(find_barrier(code, &clear, first, last, &has_barrier));
	*ret = first <= last && !has_barrier;
	return NULL;
}

static struct conv_error *add_range(struct conv_code_map *code, struct clear_stretch *clear,
				    struct conv_table_entry range, struct conv_flow *flow,
				    struct conv_build_report *report)
{
	if (is_outside_code(code, conv_pair_first(range.key)) ||
	    is_outside_code(code, conv_pair_second(range.key))) {
		conv_accumulate(&report->ranges, range.value);
		conv_accumulate(&report->ranges_outside_code, range.value);
		return NULL;
	}
	uint64_t first;
	uint64_t last;
	if (!translate(code, conv_pair_first(range.key), &first) ||
	    !translate(code, conv_pair_second(range.key), &last))
		return NULL;
	conv_accumulate(&report->ranges, range.value);

	bool first_is_insn;
	bool last_is_insn;
	CONV_TRY(conv_code_map_has_insn(code, first, &first_is_insn));
	CONV_TRY(conv_code_map_has_insn(code, last, &last_is_insn));
	if (!first_is_insn || !last_is_insn) {
		conv_accumulate(&report->ranges_off_instruction, range.value);
		return NULL;
	}
	bool has_barrier;
	CONV_TRY(find_barrier(code, clear, first, last, &has_barrier));
	if (first > last)
		conv_accumulate(&report->ranges_backward, range.value);
	else if (has_barrier)
		conv_accumulate(&report->ranges_across_jump, range.value);
	else if (!conv_vector_push(&flow->runs, (struct conv_run){ first, last + 1, range.value }))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *add_branch(struct conv_code_map *code, struct conv_table_entry counted,
				     struct conv_flow *flow, struct conv_build_report *report)
{
	struct conv_flow_branch branch = { .count = counted.value };
	bool target_is_insn = false;
	if (translate(code, conv_pair_second(counted.key), &branch.target))
		CONV_TRY(conv_code_map_has_insn(code, branch.target, &target_is_insn));
	if (!target_is_insn)
		return NULL;
	conv_accumulate(&report->branches, branch.count);

	bool source_is_insn = false;
	if (translate(code, conv_pair_first(counted.key), &branch.source))
		CONV_TRY(conv_code_map_has_insn(code, branch.source, &source_is_insn));
	branch.external = !source_is_insn;
	return conv_vector_push(&flow->branches, branch) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_flow_from_counts(struct conv_code_map *code,
					 const struct conv_counts *counts, struct conv_flow *flow,
					 struct conv_build_report *report)
{
	CONV_AUTO_VECTOR struct conv_table_entries ranges = { 0 };
	CONV_AUTO_VECTOR struct conv_table_entries branches = { 0 };
	if (!conv_table_sorted(&counts->ranges, &ranges) ||
	    !conv_table_sorted(&counts->branches, &branches))
		return conv_error_no_memory();

	CONV_TRY(conv_code_map_prepare(code, &ranges));
	conv_accumulate(&report->ranges, counts->backward_ranges);
	conv_accumulate(&report->ranges_backward, counts->backward_ranges);
	struct clear_stretch clear = { 0 };
	conv_vector_for_each(range, &ranges)
		CONV_TRY(add_range(code, &clear, *range, flow, report));
	conv_vector_for_each(branch, &branches)
		CONV_TRY(add_branch(code, *branch, flow, report));
	return NULL;
}

struct run_edge {
	uint64_t link_addr;
	uint64_t count;
	int direction; /* 1 at a start, -1 at an end */
};

struct conv_error *conv_runs_flatten(struct conv_runs *runs)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct run_edge) edges = { 0 };
	conv_vector_for_each(run, runs) {
		if (!conv_vector_push(&edges, (struct run_edge){ run->start, run->count, 1 }) ||
		    !conv_vector_push(&edges, (struct run_edge){ run->end, run->count, -1 }))
			return conv_error_no_memory();
	}
	if (!conv_vector_sort_by_key(&edges))
		return conv_error_no_memory();

	runs->count = 0;
	__int128 sum = 0; /* a saturated sum could not be taken apart again */
	int64_t open_runs = 0;
	uint64_t previous = 0;
	conv_vector_for_each(edge, &edges) {
		if (open_runs > 0 && previous < edge->link_addr) {
			uint64_t count = sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum;
			struct conv_run run = { previous, edge->link_addr, count };
			if (!conv_vector_push(runs, run))
				return conv_error_no_memory();
		}
		sum += (__int128)edge->count * edge->direction;
		open_runs += edge->direction;
		previous = edge->link_addr;
	}
	return NULL;
}
