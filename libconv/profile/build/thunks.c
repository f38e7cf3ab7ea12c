#include "profile/build/thunks.h"

enum {
	THUNK_RUN_MAX = 20, /* in bytes */
	CHAIN_MAX = 4,	    /* as from a retpoline to a jump table to a veneer */
};

struct sampled_thunk {
	struct conv_thunk thunk;
	size_t first_exit; /* among the flow's branches, which rise by source */
	size_t exit_count;
	size_t site_count;
	uint64_t entered;
	bool has_relays;
};

struct bypass {
	struct conv_code_map *code;
	const struct conv_flow *flow;
	CONV_VECTOR(struct sampled_thunk) thunks;    /* by address */
	CONV_VECTOR(struct conv_flow_branch) relays; /* by source */
	struct conv_flow result;
	struct conv_table explained; /* by target: the arrivals that now have a source, plus one */
};

static void bypass_deinit(struct bypass *bypass)
{
	conv_vector_deinit(&bypass->thunks);
	conv_vector_deinit(&bypass->relays);
	conv_flow_deinit(&bypass->result);
	conv_table_deinit(&bypass->explained);
}

static struct conv_error *list_candidates(struct conv_code_map *code, const struct conv_flow *flow,
					  bool is_estimate, struct conv_table *starts)
{
	conv_vector_for_each(branch, &flow->branches) {
		if (is_estimate && !conv_table_set(starts, branch->target, 1))
			return conv_error_no_memory();
	}
	conv_vector_for_each(run, &flow->runs) {
		if (run->end - run->start > THUNK_RUN_MAX)
			continue;
		const struct conv_code_insn *last;
		CONV_TRY(conv_code_map_insn_over(code, run->end - 1, &last));
		enum conv_insn_kind kind = last ? last->decoded.kind : CONV_INSN_PLAIN;
		bool jumps = kind == CONV_INSN_DIRECT_JUMP || kind == CONV_INSN_INDIRECT_JUMP;
		bool opens = (kind == CONV_INSN_CALL || kind == CONV_INSN_RETURN) &&
			     (last->link_addr == run->start ||
			      conv_code_map_has_label(code, run->start));
		if ((jumps || opens) && !conv_table_set(starts, run->start, 1))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *find_thunks(struct bypass *bypass, struct conv_debuginfo *debuginfo,
				      bool is_estimate)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table starts = { 0 };
	CONV_AUTO_VECTOR struct conv_table_entries sorted = { 0 };
	CONV_TRY(list_candidates(bypass->code, bypass->flow, is_estimate, &starts));
	if (!conv_table_sorted(&starts, &sorted))
		return conv_error_no_memory();
	conv_vector_for_each(start, &sorted) {
		if (bypass->thunks.count > 0 &&
		    start->key <= conv_vector_last(&bypass->thunks)->thunk.exit)
			continue;
		struct sampled_thunk found = { 0 };
		CONV_TRY(conv_thunk_at(bypass->code->image, debuginfo, start->key, &found.thunk));
		if (found.thunk.kind != CONV_THUNK_NONE &&
		    !conv_vector_push(&bypass->thunks, found))
			return conv_error_no_memory();
	}
	return NULL;
}

static bool ends_before(const void *item, const void *link_addr)
{
	return ((const struct sampled_thunk *)item)->thunk.exit < *(const uint64_t *)link_addr;
}

static struct sampled_thunk *thunk_over(const struct bypass *bypass, uint64_t link_addr)
{
	size_t index = conv_vector_partition(&bypass->thunks, ends_before, &link_addr);
	struct sampled_thunk *found =
		index < bypass->thunks.count ? &bypass->thunks.items[index] : NULL;
	return found && found->thunk.start <= link_addr ? found : NULL;
}

static bool leaves_from_before(const void *item, const void *link_addr)
{
	return ((const struct conv_flow_branch *)item)->source < *(const uint64_t *)link_addr;
}

/* Gives the first that left from the address, and returns their number. */
static size_t relays_from(const struct bypass *bypass, uint64_t source,
			  const struct conv_flow_branch **ret)
{
	size_t first = conv_vector_partition(&bypass->relays, leaves_from_before, &source);
	size_t end = first;
	while (end < bypass->relays.count && bypass->relays.items[end].source == source)
		end++;
	*ret = end > first ? &bypass->relays.items[first] : NULL;
	return end - first;
}

static struct conv_error *place_relays(struct bypass *bypass, const struct conv_counts *counts)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(&counts->relays, &entries))
		return conv_error_no_memory();
	conv_vector_for_each(entry, &entries) {
		struct conv_flow_branch relay = { .count = entry->value };
		if (conv_code_map_link_addr(bypass->code, conv_pair_first(entry->key),
					    &relay.source) &&
		    conv_code_map_link_addr(bypass->code, conv_pair_second(entry->key),
					    &relay.target) &&
		    !conv_vector_push(&bypass->relays, relay))
			return conv_error_no_memory();
	}
	return NULL;
}

static void count_entries_and_exits(struct bypass *bypass)
{
	for (size_t i = 0; i < bypass->flow->branches.count; i++) {
		const struct conv_flow_branch *branch = &bypass->flow->branches.items[i];
		struct sampled_thunk *left =
			branch->external ? NULL : thunk_over(bypass, branch->source);
		if (left && branch->source == left->thunk.exit && left->exit_count++ == 0)
			left->first_exit = i;
		struct sampled_thunk *entered = thunk_over(bypass, branch->target);
		if (!entered || branch->target != entered->thunk.start)
			continue;
		const struct conv_flow_branch *relays;
		entered->site_count++;
		conv_accumulate(&entered->entered, branch->count);
		entered->has_relays |=
			!branch->external && relays_from(bypass, branch->source, &relays);
	}
}

/* Branches that leave the binary are not counted, so the one exit must explain most entries. */
static bool has_one_destination(const struct bypass *bypass, const struct sampled_thunk *sampled,
				uint64_t *ret)
{
	if (sampled->thunk.kind == CONV_THUNK_DIRECT) {
		*ret = sampled->thunk.destination;
		return true;
	}
	if (sampled->thunk.kind == CONV_THUNK_RETURN || sampled->exit_count != 1 ||
	    sampled->has_relays)
		return false;
	const struct conv_flow_branch *exit = &bypass->flow->branches.items[sampled->first_exit];
	*ret = exit->target;
	return exit->count >= sampled->entered - sampled->entered / 4;
}

/* These give false if out of memory. */
static bool add_explained(struct bypass *bypass, struct conv_flow_branch branch)
{
	uint64_t explained = CONV_MAX(conv_table_get(&bypass->explained, branch.target), 1);
	return conv_vector_push(&bypass->result.branches, branch) &&
	       conv_table_set(&bypass->explained, branch.target,
			      conv_saturating_add(explained, branch.count));
}

static bool add_bypassing(struct bypass *bypass, struct conv_flow_branch branch)
{
	for (size_t i = 0; i < CHAIN_MAX; i++) {
		const struct sampled_thunk *next = thunk_over(bypass, branch.target);
		if (!next)
			return !conv_code_map_covers(bypass->code, branch.target) ||
			       add_explained(bypass, branch);
		if (!has_one_destination(bypass, next, &branch.target))
			break;
	}
	return true;
}

static bool enters_return_thunk(const struct bypass *bypass, const struct conv_flow_branch *ways,
				size_t way_count)
{
	for (size_t i = 0; i < way_count; i++) {
		const struct sampled_thunk *next = thunk_over(bypass, ways[i].target);
		if (next && next->thunk.kind == CONV_THUNK_RETURN)
			return true;
	}
	return false;
}

static bool lead_through(struct bypass *bypass, const struct sampled_thunk *sampled,
			 struct conv_flow_branch site)
{
	if (sampled->thunk.kind == CONV_THUNK_RETURN)
		return true;
	if (has_one_destination(bypass, sampled, &site.target))
		return add_bypassing(bypass, site);
	const struct conv_flow_branch *ways = NULL;
	size_t way_count = site.external ? 0 : relays_from(bypass, site.source, &ways);
	for (size_t hop = 1;
	     hop <= CONV_RELAY_HOPS_MAX && enters_return_thunk(bypass, ways, way_count); hop++)
		way_count = relays_from(bypass, site.source + hop, &ways);
	if (!sampled->has_relays && sampled->site_count == 1) {
		ways = bypass->flow->branches.items + sampled->first_exit;
		way_count = sampled->exit_count;
	}
	for (size_t i = 0; i < way_count; i++) {
		site.target = ways[i].target;
		site.count = ways[i].count;
		if (!add_bypassing(bypass, site))
			return false;
	}
	return true;
}

/* A kernel module's thunks are in the kernel, so its counts have only the relays. */
static struct conv_error *lead_through_kernel(struct bypass *bypass)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table stays_inside = { 0 };
	conv_vector_for_each(branch, &bypass->flow->branches) {
		if (!branch->external && !conv_table_set(&stays_inside, branch->source, 1))
			return conv_error_no_memory();
	}
	conv_vector_for_each(relay, &bypass->relays) {
		bool is_first_hop;
		CONV_TRY(conv_code_map_has_insn(bypass->code, relay->source, &is_first_hop));
		if (is_first_hop && !conv_table_get(&stays_inside, relay->source) &&
		    !add_bypassing(bypass, *relay))
			return conv_error_no_memory();
	}
	return NULL;
}

/* An arrival whose source is still unknown counts as an entry from outside. */
static bool add_unexplained(struct bypass *bypass, struct conv_flow_branch arrival)
{
	uint64_t explained = conv_table_get(&bypass->explained, arrival.target);
	if (explained > 0) {
		uint64_t taken = CONV_MIN(explained - 1, arrival.count);
		conv_table_slot(&bypass->explained, arrival.target)->value -= taken;
		arrival.count -= taken;
	}
	arrival.external = true;
	return arrival.count == 0 || conv_vector_push(&bypass->result.branches, arrival);
}

static struct conv_error *rewrite(struct bypass *bypass, bool thunks_are_outside)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct conv_flow_branch) arrivals = { 0 };
	bool fits = true;
	conv_vector_for_each(branch, &bypass->flow->branches) {
		bool is_from_thunk = branch->external ? thunks_are_outside
						      : thunk_over(bypass, branch->source) != NULL;
		const struct sampled_thunk *entered = thunk_over(bypass, branch->target);
		if (is_from_thunk)
			fits &= entered || conv_vector_push(&arrivals, *branch);
		else if (entered)
			fits &= lead_through(bypass, entered, *branch);
		else
			fits &= conv_vector_push(&bypass->result.branches, *branch);
	}
	if (thunks_are_outside)
		CONV_TRY(lead_through_kernel(bypass));
	conv_vector_for_each(arrival, &arrivals)
		fits &= add_unexplained(bypass, *arrival);
	conv_vector_for_each(run, &bypass->flow->runs)
		fits &= thunk_over(bypass, run->start) ||
			conv_vector_push(&bypass->result.runs, *run);
	return fits ? NULL : conv_error_no_memory();
}

struct conv_error *conv_bypass_thunks(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				      const struct conv_counts *counts, struct conv_flow *flow)
{
	CONV_CLEANUP(bypass_deinit) struct bypass bypass = { .code = code, .flow = flow };
	CONV_TRY(find_thunks(&bypass, debuginfo, !counts));
	bool thunks_are_outside = counts && counts->relays.count > 0 &&
				  conv_image_kind(code->image) == CONV_IMAGE_KERNEL_MODULE;
	if (bypass.thunks.count == 0 && !thunks_are_outside)
		return NULL;
	if (counts)
		CONV_TRY(place_relays(&bypass, counts));
	count_entries_and_exits(&bypass);
	CONV_TRY(rewrite(&bypass, thunks_are_outside));
	struct conv_flow replaced = *flow;
	*flow = bypass.result;
	bypass.result = replaced;
	return NULL;
}
