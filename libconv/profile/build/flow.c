#include "profile/build/flow.h"

#include "base/host/workers.h"
#include "base/radix.h"
#include "binary/code/fit.h"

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

struct checker {
	struct conv_code_map *code;
	struct conv_flow *flow;
	struct conv_build_report *report;
	struct conv_clear_stretch clear;
	/* The kernel rewrites calls and jumps as it runs. For it, these are the ones ever taken. */
	bool is_kernel;
	struct conv_table taken;
};

static void checker_deinit(struct checker *checker)
{
	conv_table_deinit(&checker->taken);
}

static void reject(uint64_t count, uint64_t *reason, uint64_t *recurring)
{
	conv_accumulate(reason, count);
	if (count >= CONV_RECURRING_COUNT)
		conv_accumulate(recurring, count);
}

static bool is_patchable(const struct conv_code_insn *insn)
{
	return insn && insn->decoded.has_target && conv_is_barrier(insn->decoded.kind);
}

/*
 * The instruction that starts at the address, or NULL. The kernel puts shorter instructions in the
 * place of a call to a thunk, so there an address inside a call stands for it, or for the next.
 */
static struct conv_error *insn_from(const struct checker *checker, uint64_t link_addr,
				    bool is_source, const struct conv_code_insn **ret)
{
	CONV_TRY(conv_code_map_insn_over(checker->code, link_addr, ret));
	if (!*ret || (*ret)->link_addr == link_addr)
		return NULL;
	if (!checker->is_kernel || !is_patchable(*ret))
		*ret = NULL;
	else if (!is_source)
		return insn_from(checker, (*ret)->link_addr + (*ret)->decoded.length, false, ret);
	return NULL;
}

static struct conv_error *list_taken(struct checker *checker,
				     const struct conv_table_entries *ranges)
{
	conv_vector_for_each(range, ranges) {
		uint64_t last;
		const struct conv_code_insn *insn = NULL;
		if (translate(checker->code, conv_pair_second(range->key), &last))
			CONV_TRY(insn_from(checker, last, true, &insn));
		if (is_patchable(insn) &&
		    !conv_table_add(&checker->taken, insn->link_addr, range->value))
			return conv_error_no_memory();
	}
	return NULL;
}

/* Tracing calls and static keys are no-ops until they are turned on, whatever the file holds. */
static struct conv_error *was_patched_out(const struct checker *checker, struct conv_run run,
					  bool *ret)
{
	enum {
		TRACING_CALL_OFFSET_MAX = 4
	};
	*ret = checker->is_kernel;
	for (uint64_t next = run.start; *ret;) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(checker->code, next, run.end - 1, &insn));
		if (!insn)
			break;
		next = insn->link_addr + 1;
		if (!conv_is_barrier(insn->decoded.kind))
			continue;
		bool traces = insn->decoded.kind == CONV_INSN_CALL &&
			      insn->link_addr - run.start <= TRACING_CALL_OFFSET_MAX;
		*ret = is_patchable(insn) && (traces || run.count >= CONV_RECURRING_COUNT) &&
		       conv_table_get(&checker->taken, insn->link_addr) <= run.count / 10;
	}
	return NULL;
}

static struct conv_error *add_run(struct checker *checker, struct conv_run run)
{
	struct conv_build_report *report = checker->report;
	bool has_barrier;
	bool is_patched = false;
	CONV_TRY(conv_code_find_barrier(checker->code, &checker->clear, run.start, run.end - 1,
					&has_barrier));
	if (has_barrier)
		CONV_TRY(was_patched_out(checker, run, &is_patched));
	if (run.start >= run.end)
		conv_accumulate(&report->ranges_backward, run.count);
	else if (has_barrier && !is_patched)
		reject(run.count, &report->ranges_across_jump, &report->recurring.crossing);
	else if (!conv_vector_push(&checker->flow->runs, run))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *add_range(struct checker *checker, struct conv_table_entry range)
{
	struct conv_code_map *code = checker->code;
	struct conv_build_report *report = checker->report;
	uint64_t first;
	uint64_t last;
	if (!translate(code, conv_pair_first(range.key), &first) ||
	    !translate(code, conv_pair_second(range.key), &last)) {
		if (is_outside_code(code, conv_pair_first(range.key)) ||
		    is_outside_code(code, conv_pair_second(range.key))) {
			conv_accumulate(&report->ranges, range.value);
			reject(range.value, &report->ranges_outside_code,
			       &report->recurring.misplaced);
		}
		return NULL;
	}
	conv_accumulate(&report->ranges, range.value);

	const struct conv_code_insn *first_insn;
	const struct conv_code_insn *last_insn;
	CONV_TRY(insn_from(checker, first, false, &first_insn));
	CONV_TRY(insn_from(checker, last, true, &last_insn));
	if (first_insn && last_insn)
		return add_run(checker, (struct conv_run){ first_insn->link_addr,
							   last_insn->link_addr + 1, range.value });
	reject(range.value, &report->ranges_off_instruction, &report->recurring.misplaced);
	return NULL;
}

static struct conv_error *add_branch(struct checker *checker, struct conv_table_entry counted)
{
	struct conv_flow_branch branch = { .count = counted.value };
	bool target_is_insn = false;
	if (translate(checker->code, conv_pair_second(counted.key), &branch.target))
		CONV_TRY(conv_code_map_has_insn(checker->code, branch.target, &target_is_insn));
	if (!target_is_insn)
		return NULL;
	conv_accumulate(&checker->report->branches, branch.count);

	const struct conv_code_insn *source = NULL;
	bool is_internal = translate(checker->code, conv_pair_first(counted.key), &branch.source);
	if (is_internal)
		CONV_TRY(insn_from(checker, branch.source, true, &source));
	branch.external = !source;
	if (source)
		branch.source = source->link_addr;
	bool is_possible =
		!is_internal ||
		(source && conv_insn_can_reach(source->decoded, branch.source, branch.target));
	if (!is_possible && branch.count >= CONV_RECURRING_COUNT)
		conv_accumulate(&checker->report->recurring.impossible, branch.count);
	return conv_vector_push(&checker->flow->branches, branch) ? NULL : conv_error_no_memory();
}

struct listing {
	const struct conv_table *table;
	struct conv_table_entries *entries;
};

static struct conv_error *sort_job(void *context, size_t worker, size_t job)
{
	(void)worker;
	const struct listing *listing = (const struct listing *)context + job;
	return conv_table_sorted(listing->table, listing->entries) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_flow_from_counts(struct conv_code_map *code,
					 const struct conv_counts *counts, struct conv_flow *flow,
					 struct conv_build_report *report)
{
	CONV_AUTO_VECTOR struct conv_table_entries ranges = { 0 };
	CONV_AUTO_VECTOR struct conv_table_entries branches = { 0 };
	struct listing listings[] = { { &counts->ranges, &ranges },
				      { &counts->branches, &branches } };
	CONV_TRY(conv_run_jobs(CONV_ARRAY_COUNT(listings), conv_worker_count(code->thread_count),
			       sort_job, listings));

	CONV_TRY(conv_code_map_prepare(code, &ranges));
	if (!conv_vector_reserve(&flow->runs, ranges.count) ||
	    !conv_vector_reserve(&flow->branches, branches.count))
		return conv_error_no_memory();
	conv_accumulate(&report->ranges, counts->backward_ranges);
	conv_accumulate(&report->ranges_backward, counts->backward_ranges);
	CONV_CLEANUP(checker_deinit) struct checker checker = {
		.code = code,
		.flow = flow,
		.report = report,
		.is_kernel = conv_code_is_kernel(code->image, code->offset_kind),
	};
	report->code_is_patched = checker.is_kernel;
	if (checker.is_kernel)
		CONV_TRY(list_taken(&checker, &ranges));
	conv_vector_for_each(range, &ranges)
		CONV_TRY(add_range(&checker, *range));
	conv_vector_for_each(branch, &branches)
		CONV_TRY(add_branch(&checker, *branch));
	return NULL;
}

struct conv_error *conv_runs_flatten(struct conv_runs *runs)
{
	CONV_AUTO_VECTOR struct conv_table_entries starts = { 0 };
	CONV_AUTO_VECTOR struct conv_table_entries ends = { 0 };
	if (!conv_vector_reserve(&starts, runs->count) || !conv_vector_reserve(&ends, runs->count))
		return conv_error_no_memory();
	conv_vector_for_each(run, runs) {
		starts.items[starts.count++] = (struct conv_table_entry){ run->start, run->count };
		ends.items[ends.count++] = (struct conv_table_entry){ run->end, run->count };
	}
	if (!conv_vector_sort_by_key(&starts) || !conv_vector_sort_by_key(&ends))
		return conv_error_no_memory();

	runs->count = 0;
	__int128 sum = 0; /* a saturated sum could not be taken apart again */
	uint64_t previous = 0;
	for (size_t opened = 0, closed = 0; closed < ends.count;) {
		bool opens =
			opened < starts.count && starts.items[opened].key <= ends.items[closed].key;
		struct conv_table_entry edge = opens ? starts.items[opened] : ends.items[closed];
		if (opened > closed && previous < edge.key) {
			uint64_t count = sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum;
			struct conv_run run = { previous, edge.key, count };
			if (!conv_vector_push(runs, run))
				return conv_error_no_memory();
		}
		sum += opens ? (__int128)edge.value : -(__int128)edge.value;
		opened += opens;
		closed += !opens;
		previous = edge.key;
	}
	return NULL;
}
