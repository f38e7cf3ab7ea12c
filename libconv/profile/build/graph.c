#include "profile/build/graph.h"

#include "profile/build/thunks.h"

void conv_graph_deinit(struct conv_graph *graph)
{
	conv_vector_deinit(&graph->insns);
	conv_vector_deinit(&graph->blocks);
	conv_vector_deinit(&graph->edges);
}

static struct conv_error *read_insns(struct conv_graph *graph, struct conv_code_map *code,
				     uint64_t start, uint64_t end)
{
	while (start < end) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(code, start, end, &insn));
		if (!insn)
			break;
		if (!conv_vector_push(&graph->insns, *insn))
			return conv_error_no_memory();
		/* Such a call never returns, and what follows it is a trap for speculation. */
		if (insn->decoded.kind == CONV_INSN_CALL && conv_code_insn_target(insn) < end &&
		    conv_opens_retpoline(code->image, insn->link_addr))
			conv_vector_last(&graph->insns)->decoded.kind = CONV_INSN_DIRECT_JUMP;
		start = insn->link_addr + 1;
	}
	return NULL;
}

static bool falls_through(enum conv_insn_kind kind)
{
	return kind == CONV_INSN_PLAIN || kind == CONV_INSN_CALL ||
	       kind == CONV_INSN_CONDITIONAL_JUMP;
}

static bool jumps_directly(enum conv_insn_kind kind)
{
	return kind == CONV_INSN_DIRECT_JUMP || kind == CONV_INSN_CONDITIONAL_JUMP;
}

/* `block_at` maps the address of each block's first instruction to the block. */
static bool split_blocks(struct conv_graph *graph, struct conv_table *block_at)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table targets = { 0 };
	conv_vector_for_each(insn, &graph->insns) {
		if (jumps_directly(insn->decoded.kind) &&
		    !conv_table_set(&targets, conv_code_insn_target(insn), 1))
			return false;
	}
	while (graph->blocks.count < CONV_BLOCK_ENTRY) {
		if (!conv_vector_push(&graph->blocks, (struct conv_block){ 0 }))
			return false;
	}

	bool block_has_ended = true;
	bool is_in_gap = false;
	for (size_t i = 0; i < graph->insns.count; i++) {
		const struct conv_code_insn *insn = &graph->insns.items[i];
		bool gap_ends = is_in_gap && !insn->decoded.is_padding;
		if (block_has_ended || gap_ends || conv_table_get(&targets, insn->link_addr)) {
			if (!conv_table_set(block_at, insn->link_addr, graph->blocks.count) ||
			    !conv_vector_push(&graph->blocks,
					      (struct conv_block){ .first_insn = i }))
				return false;
		}
		conv_vector_last(&graph->blocks)->insn_count++;
		enum conv_insn_kind kind = insn->decoded.kind;
		block_has_ended = !falls_through(kind) || jumps_directly(kind);
		is_in_gap = !falls_through(kind) || (is_in_gap && !gap_ends);
	}
	return true;
}

static bool add_edge(struct conv_graph *graph, size_t source, size_t target)
{
	graph->blocks.items[target].is_reached = true;
	return conv_vector_push(&graph->edges, (struct conv_edge){ source, target });
}

static const struct conv_code_insn *last_insn(const struct conv_graph *graph, size_t index)
{
	const struct conv_block *block = &graph->blocks.items[index];
	return &graph->insns.items[block->first_insn + block->insn_count - 1];
}

static bool add_jump(struct conv_graph *graph, const struct conv_table *block_at, size_t index)
{
	_Static_assert(CONV_BLOCK_OUTSIDE == 0, "a target that is not in the table is outside");
	const struct conv_code_insn *last = last_insn(graph, index);
	if (jumps_directly(last->decoded.kind))
		return add_edge(graph, index,
				conv_table_get(block_at, conv_code_insn_target(last)));
	if (last->decoded.kind == CONV_INSN_INDIRECT_JUMP)
		return add_edge(graph, index, CONV_BLOCK_SWITCH);
	return last->decoded.kind != CONV_INSN_RETURN || add_edge(graph, index, CONV_BLOCK_OUTSIDE);
}

/* Code that nothing leads to is a case of a switch, a landing pad, or padding. */
static bool add_fall_through(struct conv_graph *graph, size_t index)
{
	const struct conv_code_insn *last = last_insn(graph, index);
	if (!graph->blocks.items[index].is_reached) {
		if (last->decoded.is_padding &&
		    graph->insns.items[graph->blocks.items[index].first_insn].decoded.is_padding)
			return true;
		bool has_switch = graph->blocks.items[CONV_BLOCK_SWITCH].is_reached;
		if (!add_edge(graph, has_switch ? CONV_BLOCK_SWITCH : CONV_BLOCK_OUTSIDE, index))
			return false;
	}
	size_t next = index + 1 < graph->blocks.count ? index + 1 : CONV_BLOCK_OUTSIDE;
	return !falls_through(last->decoded.kind) || add_edge(graph, index, next);
}

static bool connect_blocks(struct conv_graph *graph, const struct conv_table *block_at)
{
	if (!add_edge(graph, CONV_BLOCK_OUTSIDE, CONV_BLOCK_ENTRY))
		return false;
	for (size_t i = CONV_BLOCK_ENTRY; i < graph->blocks.count; i++) {
		if (!add_jump(graph, block_at, i))
			return false;
	}
	for (size_t i = CONV_BLOCK_ENTRY; i < graph->blocks.count; i++) {
		if (!add_fall_through(graph, i))
			return false;
	}
	/* An indirect jump may be a tail call. */
	return !graph->blocks.items[CONV_BLOCK_SWITCH].is_reached ||
	       add_edge(graph, CONV_BLOCK_SWITCH, CONV_BLOCK_OUTSIDE);
}

struct conv_error *conv_graph_build(struct conv_graph *graph, struct conv_code_map *code,
				    uint64_t start, uint64_t end)
{
	CONV_TRY(read_insns(graph, code, start, end));
	if (graph->insns.count == 0)
		return NULL;
	CONV_CLEANUP(conv_table_deinit) struct conv_table block_at = { 0 };
	if (!split_blocks(graph, &block_at) || !connect_blocks(graph, &block_at))
		return conv_error_no_memory();
	return NULL;
}
