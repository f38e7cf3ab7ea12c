/*
 * Within a branch stack, flow balances by construction. Skew shows where stacks start: those that
 * favour one place return from calls that no stack has made. Only that surplus is evidence. The
 * opposite is what exceptions, longjmp, retpolines and calls that never return look like.
 */
#include "analysis/check/balance.h"

#include <math.h>

#include "base/cursor.h"
#include "binary/image/imports.h"
#include "profile/build/flow.h"

enum {
	NOISE_DEVIATIONS = 3,
	STACK_DEPTH_MAX = 32,
	STUB_INSNS_MAX = 3,
	NAME_LENGTH_SEEN = 64,
	RUNS_PER_CALL_MAX = 100,
};

/* The keys are link addresses. */
struct tally {
	struct conv_code_map code;
	struct conv_table plain_slots; /* the set of those whose imports return once */
	/* These two are by the address that the calls return to. */
	struct conv_table calls; /* that end a run */
	struct conv_table calls_as_branches;
	struct conv_table starts; /* of runs */
	struct conv_table arrivals;
	struct conv_table returns; /* among the arrivals */
};

static void tally_deinit(struct tally *tally)
{
	conv_code_map_deinit(&tally->code);
	conv_table_deinit(&tally->plain_slots);
	conv_table_deinit(&tally->calls);
	conv_table_deinit(&tally->calls_as_branches);
	conv_table_deinit(&tally->starts);
	conv_table_deinit(&tally->arrivals);
	conv_table_deinit(&tally->returns);
}

/*
 * Counts do not say by which instruction another module came back. Some functions return twice,
 * and what follows a call that never returns may be a landing pad. Any of C++ may be one of those.
 */
static bool returns_once(const char *name)
{
	static const char *const parts[] = {
		"setjmp", "longjmp", "context", "fork",	 "clone", "_Unwind_",
		"__cxa_", "throw",   "_fail",	"abort", "exit",
	};
	size_t length = strnlen(name, NAME_LENGTH_SEEN);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(parts); i++) {
		if (memmem(name, length, parts[i], strlen(parts[i])))
			return false;
	}
	return !conv_starts_with(name, "_Z") && !conv_starts_with(name, "_R");
}

static struct conv_error *list_plain_slots(struct tally *tally)
{
	CONV_AUTO_VECTOR struct conv_imports imports = { 0 };
	CONV_TRY(conv_image_imports(tally->code.image, &imports));
	conv_vector_for_each(import, &imports) {
		if (returns_once(import->name) &&
		    !conv_table_set(&tally->plain_slots, import->slot_link_addr, 1))
			return conv_error_no_memory();
	}
	return NULL;
}

/* The slot through which the code at the address calls or jumps at once, as a stub does; or 0. */
static uint64_t slot_used_at(const struct conv_image *image, uint64_t link_addr)
{
	enum {
		OPCODE = 0xff,
		CALL_BY_RIP = 0x15,
		JUMP_BY_RIP = 0x25,
		SIZE = 6, /* without prefixes */
	};
	for (int i = 0; i < STUB_INSNS_MAX; i++) {
		const struct conv_code_section *section = conv_image_section_at(image, link_addr);
		if (!section)
			break;
		uint64_t offset = link_addr - section->link_addr;
		const uint8_t *bytes = section->bytes + offset;
		struct conv_insn insn =
			conv_insn_decode(conv_image_machine(image), bytes, section->size - offset);
		link_addr += insn.length;
		if (insn.kind == CONV_INSN_PLAIN)
			continue;
		if (insn.kind == CONV_INSN_INVALID || insn.length < SIZE)
			break;
		struct conv_cursor tail = conv_cursor_over(bytes + insn.length - SIZE, SIZE);
		uint8_t opcode = conv_cursor_u8(&tail);
		uint8_t mode = conv_cursor_u8(&tail);
		if (opcode == OPCODE && (mode == CALL_BY_RIP || mode == JUMP_BY_RIP))
			return link_addr + (uint64_t)(int32_t)conv_cursor_u32(&tail);
		break;
	}
	return 0;
}

static bool calls_plain_import(const struct tally *tally, const struct conv_code_insn *call)
{
	uint64_t user = call->decoded.has_target ? conv_code_insn_target(call) : call->link_addr;
	return conv_table_get(&tally->plain_slots, slot_used_at(tally->code.image, user)) != 0;
}

static struct conv_error *add_if_call(struct conv_code_map *code, uint64_t link_addr,
				      uint64_t count, struct conv_table *calls)
{
	const struct conv_code_insn *insn;
	CONV_TRY(conv_code_map_insn_over(code, link_addr, &insn));
	if (insn && insn->decoded.kind == CONV_INSN_CALL &&
	    !conv_table_add(calls, insn->link_addr + insn->decoded.length, count))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *add_run(struct tally *tally, struct conv_run run)
{
	if (!conv_table_add(&tally->starts, run.start, run.count))
		return conv_error_no_memory();
	return add_if_call(&tally->code, run.end - 1, run.count, &tally->calls);
}

static struct conv_error *returns_from_call(struct tally *tally, struct conv_flow_branch branch,
					    bool *ret)
{
	*ret = false;
	const struct conv_code_insn *insn;
	CONV_TRY(conv_code_map_insn_over(&tally->code, branch.target - 1, &insn));
	/* A function may begin right after a call that does not return. */
	if (!insn || insn->decoded.kind != CONV_INSN_CALL ||
	    conv_code_map_has_label(&tally->code, branch.target))
		return NULL;
	if (branch.external) {
		*ret = calls_plain_import(tally, insn);
		return NULL;
	}
	CONV_TRY(conv_code_map_insn_over(&tally->code, branch.source, &insn));
	*ret = insn && insn->decoded.kind == CONV_INSN_RETURN;
	return NULL;
}

static struct conv_error *add_branch(struct tally *tally, struct conv_flow_branch branch)
{
	if (!branch.external)
		CONV_TRY(add_if_call(&tally->code, branch.source, branch.count,
				     &tally->calls_as_branches));
	bool is_return;
	CONV_TRY(returns_from_call(tally, branch, &is_return));
	if (!conv_table_add(&tally->arrivals, branch.target, branch.count) ||
	    (is_return && !conv_table_add(&tally->returns, branch.target, branch.count)))
		return conv_error_no_memory();
	return NULL;
}

/* What one pass over a run has added to its count. If periods vary, this is near their mean. */
static double unit_of(const struct conv_flow *flow, uint64_t samples)
{
	double sum = 0;
	double least = INFINITY;
	conv_vector_for_each(run, &flow->runs) {
		sum += (double)run->count;
		least = fmin(least, (double)run->count);
	}
	return fmax(least, sum / (double)samples / STACK_DEPTH_MAX);
}

static struct conv_error *weigh(const struct tally *tally, double unit,
				struct conv_balance *balance)
{
	CONV_AUTO_VECTOR struct conv_table_entries sites = { 0 };
	if (!conv_table_sorted(&tally->returns, &sites))
		return conv_error_no_memory();
	balance->calls = (double)conv_table_total(&tally->calls);
	conv_vector_for_each(site, &sites) {
		/* A stack has one branch more than it has runs, so both sides are taken from runs.
		 */
		double calls = (double)conv_table_get(&tally->calls, site->key);
		double returns = (double)conv_table_get(&tally->starts, site->key) *
				 (double)site->value /
				 (double)conv_table_get(&tally->arrivals, site->key);
		balance->calls += fmax(0, returns - calls);
		/* No branch starts the first run of a signal handler, so only its end is known. */
		calls = fmax(calls, (double)conv_table_get(&tally->calls_as_branches, site->key));
		/* However long a burst is, it adds the same to both sides, but for its two ends. */
		double noise = NOISE_DEVIATIONS * sqrt((calls + returns) * unit);
		if (returns - calls > noise)
			balance->surplus += returns - calls;
	}
	/* Where nearly all the work is in loops, a few dozen returns say nothing of the counts. */
	if (balance->calls > 0)
		balance->calls = fmax(balance->calls,
				      (double)conv_table_total(&tally->starts) / RUNS_PER_CALL_MAX);
	return NULL;
}

struct conv_error *conv_measure_balance(const struct conv_binary_flow *binary, bool is_scaled,
					struct conv_balance *balance)
{
	const struct conv_counts no_insn_starts = { 0 };
	CONV_CLEANUP(tally_deinit) struct tally tally = { 0 };
	CONV_TRY(conv_code_map_init(&tally.code, binary->image, NULL, &no_insn_starts));
	CONV_TRY(list_plain_slots(&tally));
	conv_vector_for_each(run, &binary->flow.runs)
		CONV_TRY(add_run(&tally, *run));
	conv_vector_for_each(branch, &binary->flow.branches)
		CONV_TRY(add_branch(&tally, *branch));
	return weigh(&tally, is_scaled ? unit_of(&binary->flow, binary->summary->kept) : 1,
		     balance);
}
