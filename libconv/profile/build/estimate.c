#include "profile/build/estimate.h"

#include "profile/build/balance.h"
#include "profile/build/thunks.h"

enum {
	/* The count of code with one sample per instruction. Most code gets far less than that. */
	COUNT_PER_SAMPLE = 1000,
	/* An instruction with this many times the mean samples of the rest of its block stalled. */
	STALL_FACTOR = 8,
	/* A shorter block has too few other instructions to tell. */
	INSNS_TO_JUDGE_STALL = 3,
	TOTAL_STEP = 1009,
	/* Averages of compiled code. Totals go by bytes, or by blocks if there are probes. */
	BYTES_PER_INSN = 4,
	INSNS_PER_PROBE = 4,
	INSNS_PER_LINE = 3,
};

struct estimator {
	struct conv_code_map *code;
	struct conv_flow *flow;
	struct conv_flow *edges; /* or NULL */
	struct conv_table hits;	 /* by link address */
	uint64_t sample_weight;
	struct conv_table entries; /* how often each function was entered, by link address */
};

static void estimator_deinit(struct estimator *estimator)
{
	conv_table_deinit(&estimator->hits);
	conv_table_deinit(&estimator->entries);
}

/* Hits may have been multiplied by a period, which makes them no surer. */
static uint64_t weight_of_one_sample(const struct conv_runs *hits, uint64_t mean_period)
{
	uint64_t divisor = 0;
	conv_vector_for_each(hit, hits) {
		for (uint64_t other = hit->count; other != 0;) {
			uint64_t remainder = divisor % other;
			divisor = other;
			other = remainder;
		}
	}
	/* Periods that vary have no common divisor. */
	return divisor > mean_period / 2 ? divisor : mean_period;
}

static uint64_t count_of(const struct estimator *estimator, double frequency)
{
	double count = frequency * COUNT_PER_SAMPLE + 0.5;
	return conv_saturating_multiply(count < (double)UINT64_MAX ? (uint64_t)count : UINT64_MAX,
					estimator->sample_weight);
}

/* Pooling a block's samples undoes most skid. Those of its worst stall are capped. */
static struct conv_block_estimate observe(const struct estimator *estimator,
					  const struct conv_graph *graph,
					  const struct conv_block *block)
{
	struct conv_block_estimate seen = { .insns = (double)block->insn_count };
	double most = 0;
	for (size_t i = 0; i < block->insn_count; i++) {
		uint64_t link_addr = graph->insns.items[block->first_insn + i].link_addr;
		double samples = (double)conv_table_get(&estimator->hits, link_addr) /
				 (double)estimator->sample_weight;
		seen.samples += samples;
		most = CONV_MAX(most, samples);
	}
	if (block->insn_count >= INSNS_TO_JUDGE_STALL) {
		double others = seen.samples - most;
		/* The others may have missed a couple of samples by chance. */
		double cap = STALL_FACTOR * (others + 2) / (seen.insns - 1);
		seen.samples = others + CONV_MIN(most, cap);
	}
	return seen;
}

/* A conditional tail call is left out, since the block's count says little about it. */
static bool may_enter_function(const struct conv_graph *graph, const struct conv_code_insn *insn)
{
	if (!insn->decoded.has_target || insn->decoded.kind == CONV_INSN_CONDITIONAL_JUMP)
		return false;
	uint64_t target = conv_code_insn_target(insn);
	return insn->decoded.kind == CONV_INSN_CALL || target < graph->insns.items[0].link_addr ||
	       target > conv_vector_last(&graph->insns)->link_addr;
}

static struct conv_error *add_block(struct conv_flow *flow, const struct conv_graph *graph,
				    const struct conv_block *block, uint64_t count)
{
	const struct conv_code_insn *first = &graph->insns.items[block->first_insn];
	const struct conv_code_insn *last = first + block->insn_count - 1;
	if (!conv_vector_push(&flow->runs,
			      (struct conv_run){ first->link_addr, last->link_addr + 1, count }))
		return conv_error_no_memory();
	for (const struct conv_code_insn *insn = first; count > 0 && insn <= last; insn++) {
		if (!may_enter_function(graph, insn))
			continue;
		struct conv_flow_branch call = { .source = insn->link_addr,
						 .target = conv_code_insn_target(insn),
						 .count = count };
		if (!conv_vector_push(&flow->branches, call))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *add_edge(struct conv_flow *edges, const struct conv_graph *graph,
				   struct conv_edge edge, uint64_t count)
{
	if (count == 0 || edge.source < CONV_BLOCK_ENTRY || edge.target < CONV_BLOCK_ENTRY)
		return NULL;
	const struct conv_block *from = &graph->blocks.items[edge.source];
	const struct conv_code_insn *last =
		&graph->insns.items[from->first_insn + from->insn_count - 1];
	uint64_t target = graph->insns.items[graph->blocks.items[edge.target].first_insn].link_addr;
	bool jumps = edge.target != edge.source + 1 || last->decoded.kind == CONV_INSN_DIRECT_JUMP;
	struct conv_flow_branch jump = { .source = last->link_addr,
					 .target = target,
					 .count = count };
	struct conv_run run = { last->link_addr, target + 1, count };
	bool fits = jumps ? conv_vector_push(&edges->branches, jump)
			  : conv_vector_push(&edges->runs, run);
	return fits ? NULL : conv_error_no_memory();
}

static struct conv_error *estimate_range(struct estimator *estimator, uint64_t start, uint64_t end)
{
	CONV_CLEANUP(conv_graph_deinit) struct conv_graph graph = { 0 };
	CONV_TRY(conv_graph_build(&graph, estimator->code, start, end));
	if (graph.blocks.count == 0)
		return NULL;
	CONV_AUTO_FREE struct conv_block_estimate *blocks =
		calloc(graph.blocks.count, sizeof(*blocks));
	CONV_AUTO_FREE double *flows = calloc(graph.edges.count, sizeof(*flows));
	if (!blocks || !flows)
		return conv_error_no_memory();
	for (size_t i = CONV_BLOCK_ENTRY; i < graph.blocks.count; i++)
		blocks[i] = observe(estimator, &graph, &graph.blocks.items[i]);

	CONV_TRY(conv_balance(&graph, blocks, flows));
	for (size_t i = 0; estimator->edges && i < graph.edges.count; i++)
		CONV_TRY(add_edge(estimator->edges, &graph, graph.edges.items[i],
				  count_of(estimator, flows[i])));
	for (size_t i = CONV_BLOCK_ENTRY; i < graph.blocks.count; i++)
		CONV_TRY(add_block(estimator->flow, &graph, &graph.blocks.items[i],
				   count_of(estimator, blocks[i].frequency)));

	/* Code that was sampled was entered. */
	uint64_t entries = CONV_MAX(count_of(estimator, flows[0]), estimator->sample_weight);
	return conv_table_set(&estimator->entries, start, entries) ? NULL : conv_error_no_memory();
}

/* Entries that direct calls do not explain came through pointers, or from unsampled code. */
static struct conv_error *add_unexplained_entries(struct estimator *estimator)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table calls = { 0 };
	conv_vector_for_each(call, &estimator->flow->branches) {
		if (!conv_table_add(&calls, call->target, call->count))
			return conv_error_no_memory();
	}
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(&estimator->entries, &entries))
		return conv_error_no_memory();
	conv_vector_for_each(entry, &entries) {
		uint64_t explained = conv_table_get(&calls, entry->key);
		if (explained >= entry->value)
			continue;
		struct conv_flow_branch rest = { .target = entry->key,
						 .count = entry->value - explained,
						 .external = true };
		if (!conv_vector_push(&estimator->flow->branches, rest))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_estimate_flow(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				      const struct conv_runs *hits, uint64_t mean_period,
				      struct conv_flow *flow, struct conv_flow *edges)
{
	CONV_CLEANUP(estimator_deinit) struct estimator estimator = {
		.code = code,
		.flow = flow,
		.edges = edges,
		.sample_weight = weight_of_one_sample(hits, mean_period)
	};
	conv_vector_for_each(hit, hits) {
		if (!conv_table_set(&estimator.hits, hit->start, hit->count))
			return conv_error_no_memory();
	}

	/* Should ranges overlap, no code is estimated twice. */
	uint64_t done = 0;
	conv_vector_for_each(hit, hits) {
		const struct conv_function_range *range = NULL;
		if (hit->start >= done)
			CONV_TRY(conv_debuginfo_range_at(debuginfo, hit->start, &range));
		if (!range)
			continue;
		uint64_t start = CONV_MAX(range->start, done);
		done = range->end;
		struct conv_thunk thunk;
		CONV_TRY(conv_thunk_at(code->image, debuginfo, range->start, &thunk));
		if (thunk.kind == CONV_THUNK_NONE)
			CONV_TRY(estimate_range(&estimator, start, done));
	}
	CONV_TRY(conv_bypass_thunks(code, debuginfo, NULL, flow));
	return add_unexplained_entries(&estimator);
}

void conv_mark_as_estimate(struct conv_profile *profile)
{
	conv_vector_for_each(function, &profile->functions) {
		uint64_t total = conv_saturating_add((*function)->total, TOTAL_STEP - 1);
		(*function)->total = total - total % TOTAL_STEP;
	}
}

static double sum_of_lines(const struct conv_profile_nodes *nodes)
{
	double sum = 0;
	conv_vector_for_each(node, nodes) {
		conv_vector_for_each(line, &(*node)->lines)
			sum += (double)line->count;
		sum += sum_of_lines(&(*node)->inlinees);
	}
	return sum;
}

/* Totals that --update-total-samples has recounted exceed the lines only by their rounding. */
static double insns_of_totals(const struct conv_profile *profile, double totals)
{
	if (profile->probe_based)
		return totals * INSNS_PER_PROBE;
	double lines = sum_of_lines(&profile->functions);
	double rounding = lines / 100 + (double)profile->functions.count * TOTAL_STEP;
	return totals >= lines && totals <= lines + rounding ? lines * INSNS_PER_LINE
							     : totals / BYTES_PER_INSN;
}

double conv_samples_of_estimate(const struct conv_profile *profile, uint64_t scale)
{
	double sum = 0;
	bool has_other_counts = false;
	conv_vector_for_each(function, &profile->functions) {
		if ((*function)->total % TOTAL_STEP != 0)
			return 0;
		sum += (double)(*function)->total;
		conv_vector_for_each(line, &(*function)->lines)
			has_other_counts |= line->count % TOTAL_STEP != 0;
	}
	/* A factor that the lines have too is no mark. */
	if (!has_other_counts)
		return 0;
	return insns_of_totals(profile, sum) / COUNT_PER_SAMPLE / (double)scale;
}
