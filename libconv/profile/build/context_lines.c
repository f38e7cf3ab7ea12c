/* Calling contexts to the counts of source lines. An inlined function is a context too. */
#include "profile/build/contexts.h"

#include "base/radix.h"
#include "profile/build/keys.h"
#include "profile/build/sites.h"

struct node_run {
	uint64_t node_number;
	struct conv_run run;
};

struct counter {
	struct conv_context_job *job;
	struct conv_sites sites;
	struct conv_context_walk walk;
	size_t stamp;		     /* of the walk's context */
	struct conv_tree_path calls; /* of that context */
	struct conv_tree_path path;
	struct conv_calls entries;
	/* A line's count is a maximum, so all of a node's runs are added up first. */
	CONV_VECTOR(struct node_run) runs;
};

static void counter_deinit(struct counter *counter)
{
	conv_sites_deinit(&counter->sites);
	conv_context_walk_deinit(&counter->walk);
	conv_vector_deinit(&counter->calls);
	conv_vector_deinit(&counter->path);
	conv_vector_deinit(&counter->entries);
	conv_vector_deinit(&counter->runs);
}

/* The compiler knows no caller that lacks debug info, so the context starts below it. */
static struct conv_error *take_calls(struct counter *counter)
{
	counter->stamp++;
	counter->calls.count = 0;
	for (size_t i = 0; i < counter->walk.depth; i++) {
		struct conv_site site;
		CONV_TRY(conv_site_at(&counter->sites, conv_context_walk_call(&counter->walk, i),
				      &site));
		if (!site.scope) {
			counter->calls.count = 0;
			continue;
		}
		struct conv_tree_frame call = { site.scope->function, site.location };
		if (!conv_tree_path_extend(&counter->calls, &site.scope->callers) ||
		    !conv_tree_path_append(&counter->job->tree, &counter->calls, call))
			return conv_error_no_memory();
	}
	return NULL;
}

/* It has samples. NULL if out of memory. */
static struct conv_tree_node *node_of(struct counter *counter, struct conv_inline_scope *scope)
{
	if (scope->node_stamp == counter->stamp)
		return scope->node;
	struct conv_context_tree *tree = &counter->job->tree;
	counter->path.count = 0;
	if (!conv_tree_path_extend(&counter->path, &counter->calls) ||
	    !conv_tree_path_extend(&counter->path, &scope->callers))
		return NULL;
	struct conv_tree_node *node = conv_tree_enter_path(tree, &counter->path, scope->function,
							   &counter->job->options->contexts);
	struct conv_profile_node *counts = conv_tree_counts(tree, node);
	if (!counts)
		return NULL;
	if (scope->callers.count > 0)
		counts->attributes |= CONV_WAS_INLINED;
	scope->node = node;
	scope->node_stamp = counter->stamp;
	return node;
}

/* Cuts a run wherever the callers in its inline stack change. */
static struct conv_error *share_out_run(struct counter *counter, const struct conv_run *run)
{
	const char *callers_key = NULL;
	for (uint64_t link_addr = run->start; link_addr < run->end;) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(counter->job->code, link_addr, run->end, &insn));
		if (!insn)
			break;
		link_addr = insn->link_addr + 1;
		struct conv_site site;
		CONV_TRY(conv_site_at(&counter->sites, insn->link_addr, &site));
		if (site.scope && site.scope->callers_key == callers_key) {
			conv_vector_last(&counter->runs)->run.end = link_addr;
		} else if (site.scope) {
			const struct conv_tree_node *node = node_of(counter, site.scope);
			struct conv_run piece = { insn->link_addr, link_addr, run->count };
			if (!node || !conv_vector_push(&counter->runs,
						       (struct node_run){ node->number, piece }))
				return conv_error_no_memory();
		}
		callers_key = site.scope ? site.scope->callers_key : NULL;
	}
	return NULL;
}

/* Gives the node of a branch's source, or NULL if it has none, and the site there. */
static struct conv_error *reach_source(struct counter *counter,
				       const struct conv_flow_branch *branch,
				       struct conv_tree_node **node, struct conv_site *site)
{
	*node = NULL;
	*site = (struct conv_site){ 0 };
	if (!branch->external)
		CONV_TRY(conv_site_at(&counter->sites, branch->source, site));
	if (site->scope)
		*node = node_of(counter, site->scope);
	return site->scope && !*node ? conv_error_no_memory() : NULL;
}

static struct conv_error *count_call(struct counter *counter, const struct conv_call *call)
{
	struct conv_context_tree *tree = &counter->job->tree;
	struct conv_tree_node *caller;
	struct conv_site site;
	CONV_TRY(reach_source(counter, &call->branch, &caller, &site));
	const char *name = call->callee->name;
	struct conv_tree_function *function =
		conv_tree_function(tree, name, conv_canonical_length(name));
	struct conv_profile_node *callee =
		conv_tree_counts(tree, conv_tree_enter(tree, caller, site.location, function));
	if (!callee)
		return conv_error_no_memory();
	conv_accumulate(&callee->head_count, call->branch.count);
	if (!caller)
		return NULL;
	return conv_add_call_to(tree->profile, &caller->samples->counts, site.location, name,
				call->branch.count);
}

static struct conv_error *count_context(struct counter *counter)
{
	const struct conv_context_job *job = counter->job;
	const struct conv_flow *flow = &counter->walk.flow;
	CONV_TRY(take_calls(counter));
	conv_vector_for_each(run, &flow->runs)
		CONV_TRY(share_out_run(counter, run));

	/* Any branch shows that its context is alive. */
	conv_vector_for_each(branch, &flow->branches) {
		struct conv_tree_node *node;
		struct conv_site site;
		CONV_TRY(reach_source(counter, branch, &node, &site));
	}
	counter->entries.count = 0;
	CONV_TRY(conv_list_calls(job->code->image, job->debuginfo, flow, &counter->entries));
	conv_vector_for_each(call, &counter->entries)
		CONV_TRY(count_call(counter, call));
	return NULL;
}

/* Unlike in a profile without contexts, totals count instructions and not bytes. */
static struct conv_error *count_run(struct counter *counter, struct conv_profile_node *counts,
				    const struct conv_run *run)
{
	for (uint64_t link_addr = run->start; link_addr < run->end;) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(counter->job->code, link_addr, run->end, &insn));
		if (!insn)
			break;
		link_addr = insn->link_addr + 1;
		struct conv_site site;
		CONV_TRY(conv_site_at(&counter->sites, insn->link_addr, &site));
		struct conv_profile_line *line = conv_profile_line(counts, site.location);
		if (!line)
			return conv_error_no_memory();
		uint64_t count = conv_saturating_multiply(run->count, site.duplication_factor);
		line->count = CONV_MAX(line->count, count);
		conv_accumulate(&counts->total, run->count);
	}
	return NULL;
}

static struct conv_error *count_lines(struct counter *counter)
{
	CONV_AUTO_VECTOR struct conv_runs runs = { 0 };
	if (!conv_vector_sort_by_key(&counter->runs))
		return conv_error_no_memory();
	conv_vector_for_each(piece, &counter->runs) {
		if (!conv_vector_push(&runs, piece->run))
			return conv_error_no_memory();
		if (piece != conv_vector_last(&counter->runs) &&
		    piece[1].node_number == piece->node_number)
			continue;
		const struct conv_tree_node *node =
			counter->job->tree.nodes.items[piece->node_number];
		CONV_TRY(conv_runs_flatten(&runs));
		conv_vector_for_each(run, &runs)
			CONV_TRY(count_run(counter, &node->samples->counts, run));
		runs.count = 0;
	}
	return NULL;
}

/* No branch enters an inlined function, so its first line stands for the call. */
static struct conv_error *infer_call(struct conv_context_tree *tree,
				     const struct conv_tree_node *callee)
{
	if (!callee->caller || !callee->samples || callee->samples->counts.head_count > 0)
		return NULL;
	uint64_t count = conv_tree_entry_count(callee->samples);
	if (callee->samples->counts.lines.count == 0)
		count = CONV_MAX(count, 1);
	return conv_tree_count_call(tree, callee, count);
}

struct conv_error *conv_count_context_lines(struct conv_context_job *job)
{
	CONV_CLEANUP(counter_deinit) struct counter counter = {
		.job = job,
		.sites = { .debuginfo = job->debuginfo, .tree = &job->tree },
		.walk = { .code = job->code, .listing = &job->listing },
	};
	for (;;) {
		bool found;
		CONV_TRY(conv_context_walk_next(&counter.walk, &found));
		if (!found)
			break;
		CONV_TRY(count_context(&counter));
	}
	CONV_TRY(count_lines(&counter));

	/* Each node was made after its caller. */
	for (size_t i = job->tree.nodes.count; i > 0; i--)
		CONV_TRY(infer_call(&job->tree, job->tree.nodes.items[i - 1]));
	conv_vector_for_each(samples, &job->tree.samples) {
		if (job->options->recounts_totals)
			conv_node_recount_total(&(*samples)->counts);
		conv_node_raise_lines_to_calls(&(*samples)->counts);
	}
	return NULL;
}
