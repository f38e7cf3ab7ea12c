/* Calling contexts to the counts of pseudo probes. An inlined function is a context too. */
#include "profile/build/contexts.h"

#include "profile/build/keys.h"
#include "profile/build/probes.h"
#include "profile/build/tail_calls.h"

/* What is known of one of the probes' scopes. */
struct scope_state {
	struct conv_tree_function *function; /* NULL until it is needed */
	struct conv_tree_path callers;
	bool forgets_callers; /* the compiler lost a call site on the way to it */

	struct conv_tree_node *node; /* under the calls with this stamp */
	size_t stamp;
};

struct counter {
	struct conv_context_job *job;
	struct scope_state *scopes;
	struct conv_tail_calls tail_calls;
	struct conv_table zeroed; /* the key pairs a node and a scope */

	struct conv_context_walk walk;
	struct conv_tree_path real_calls; /* of the walk's context */
	struct conv_tree_path calls;	  /* those, and the tail calls that led to `function` */
	const struct conv_function *function;
	size_t stamp; /* of `calls`; 0 after the context has changed */
	size_t stamps_used;
	struct conv_jumps jumps;
	struct conv_tree_path path;
};

static void counter_deinit(struct counter *counter)
{
	for (size_t i = 0; counter->scopes && i < counter->job->probes.scopes.count; i++)
		conv_vector_deinit(&counter->scopes[i].callers);
	free(counter->scopes);
	conv_tail_calls_deinit(&counter->tail_calls);
	conv_table_deinit(&counter->zeroed);
	conv_context_walk_deinit(&counter->walk);
	conv_vector_deinit(&counter->real_calls);
	conv_vector_deinit(&counter->calls);
	conv_vector_deinit(&counter->jumps);
	conv_vector_deinit(&counter->path);
}

/* NULL if out of memory. */
static struct scope_state *describe_scope(struct counter *counter, uint32_t number)
{
	struct conv_context_tree *tree = &counter->job->tree;
	const struct conv_probe_scope *scope = &counter->job->probes.scopes.items[number];
	struct scope_state *state = &counter->scopes[number];
	if (state->function)
		return state;
	if (scope->caller != CONV_NO_PROBE_SCOPE && scope->call_site == 0) {
		state->forgets_callers = true;
	} else if (scope->caller != CONV_NO_PROBE_SCOPE) {
		const struct scope_state *caller = describe_scope(counter, scope->caller);
		if (!caller || !conv_tree_path_extend(&state->callers, &caller->callers))
			return NULL;
		struct conv_tree_frame call = { caller->function, { scope->call_site, 0 } };
		if (!conv_tree_path_append(tree, &state->callers, call))
			return NULL;
		state->forgets_callers = caller->forgets_callers;
	}
	state->function = conv_tree_function(tree, scope->function, strlen(scope->function));
	return state->function ? state : NULL;
}

/* False if out of memory. */
static bool enter_scope(struct conv_tree_path *path, const struct scope_state *scope)
{
	if (scope && scope->forgets_callers)
		path->count = 0;
	return scope && conv_tree_path_extend(path, &scope->callers);
}

/* The compiler cannot find a call that has no probe, so the context starts below it. */
static struct conv_error *append_call(struct counter *counter, struct conv_tree_path *path,
				      uint64_t link_addr)
{
	const struct conv_probe *probe = conv_call_probe_at(&counter->job->probes, link_addr);
	if (!probe) {
		path->count = 0;
		return NULL;
	}
	const struct scope_state *scope = describe_scope(counter, probe->scope);
	if (!enter_scope(path, scope))
		return conv_error_no_memory();
	struct conv_tree_frame call = { scope->function, { probe->index, 0 } };
	return conv_tree_path_append(&counter->job->tree, path, call) ? NULL
								      : conv_error_no_memory();
}

/* Those that lie between the first `depth` calls of the context and an address. */
static struct conv_error *append_tail_calls(struct counter *counter, struct conv_tree_path *path,
					    size_t depth, uint64_t link_addr)
{
	if (depth == 0)
		return NULL;
	counter->jumps.count = 0;
	CONV_TRY(conv_tail_calls_between(&counter->tail_calls,
					 conv_context_walk_call(&counter->walk, depth - 1),
					 link_addr, &counter->jumps));
	conv_vector_for_each(jump, &counter->jumps)
		CONV_TRY(append_call(counter, path, *jump));
	return NULL;
}

static struct conv_error *take_calls(struct counter *counter)
{
	conv_limit_calls(counter->job, &counter->walk);
	counter->stamp = 0;
	counter->real_calls.count = 0;
	for (size_t i = 0; i < counter->walk.depth; i++) {
		uint64_t link_addr = conv_context_walk_call(&counter->walk, i);
		CONV_TRY(append_tail_calls(counter, &counter->real_calls, i, link_addr));
		CONV_TRY(append_call(counter, &counter->real_calls, link_addr));
	}
	return NULL;
}

static struct conv_error *complete_calls(struct counter *counter, uint64_t link_addr)
{
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(counter->job->debuginfo, link_addr, &range));
	const struct conv_function *function = range ? range->function : NULL;
	if (counter->stamp != 0 && function == counter->function)
		return NULL;
	counter->function = function;
	counter->stamp = ++counter->stamps_used;
	counter->calls.count = 0;
	if (!conv_tree_path_extend(&counter->calls, &counter->real_calls))
		return conv_error_no_memory();
	return append_tail_calls(counter, &counter->calls, counter->walk.depth, link_addr);
}

/* The node has samples. */
static struct conv_error *node_of(struct counter *counter, const struct conv_probe *probe,
				  struct conv_tree_node **ret)
{
	struct conv_context_job *job = counter->job;
	CONV_TRY(complete_calls(counter, probe->link_addr));
	struct scope_state *state = describe_scope(counter, probe->scope);
	if (!state)
		return conv_error_no_memory();
	if (state->stamp != counter->stamp) {
		counter->path.count = 0;
		if (!conv_tree_path_extend(&counter->path, &counter->calls) ||
		    !enter_scope(&counter->path, state))
			return conv_error_no_memory();
		state->node = conv_tree_enter_path(&job->tree, &counter->path, state->function,
						   &job->options->contexts);
		state->stamp = counter->stamp;
	}
	struct conv_profile_node *counts = conv_tree_counts(&job->tree, state->node);
	if (!counts)
		return conv_error_no_memory();
	const struct conv_probe_scope *scope = &job->probes.scopes.items[probe->scope];
	counts->checksum = scope->checksum;
	if (scope->caller != CONV_NO_PROBE_SCOPE)
		counts->attributes |= CONV_WAS_INLINED;
	*ret = state->node;
	return NULL;
}

/* A count of 0 tells the compiler that a probe was not hit, rather than optimized away. */
static struct conv_error *add_zeros(struct counter *counter, const struct conv_tree_node *node,
				    uint32_t scope_number)
{
	uint64_t key = (uint64_t)node->number << 32 | scope_number;
	if (conv_table_get(&counter->zeroed, key))
		return NULL;
	const struct conv_probes *probes = &counter->job->probes;
	const struct conv_probe_scope *scope = &probes->scopes.items[scope_number];
	for (size_t i = 0; i < scope->probe_count; i++) {
		const struct conv_probe *probe = &probes->by_scope.items[scope->first_probe + i];
		struct conv_location location = { probe->index, probe->discriminator };
		if (!conv_profile_line(&node->samples->counts, location))
			return conv_error_no_memory();
	}
	return conv_table_set(&counter->zeroed, key, 1) ? NULL : conv_error_no_memory();
}

static struct conv_error *count_block(struct counter *counter, const struct conv_probe *probe,
				      uint64_t count)
{
	struct conv_context_job *job = counter->job;
	struct conv_tree_node *node;
	CONV_TRY(node_of(counter, probe, &node));
	CONV_TRY(add_zeros(counter, node, probe->scope));
	struct conv_location location = { probe->index, probe->discriminator };
	if (!conv_node_count_line(&node->samples->counts, location, count))
		return conv_error_no_memory();
	if (probe->index != CONV_ENTRY_PROBE)
		return NULL;
	conv_accumulate(&node->samples->counts.head_count, count);

	/* No branch enters an inlined function, so its first block stands for the call. */
	uint32_t inliner = job->probes.scopes.items[probe->scope].caller;
	if (inliner == CONV_NO_PROBE_SCOPE || !node->caller)
		return NULL;
	CONV_TRY(conv_tree_count_call(&job->tree, node, count));
	node->caller->samples->counts.checksum = job->probes.scopes.items[inliner].checksum;
	return NULL;
}

static struct conv_error *count_run(struct counter *counter, const struct conv_run *run)
{
	struct conv_probe_walk walk =
		conv_probes_in(counter->job->code, &counter->job->probes, run);
	for (;;) {
		const struct conv_probe *probe;
		CONV_TRY(conv_probe_walk_next(&walk, &probe));
		if (!probe)
			return NULL;
		if (!probe->is_call)
			CONV_TRY(count_block(counter, probe, run->count));
	}
}

static struct conv_error *count_branch(struct counter *counter,
				       const struct conv_flow_branch *branch)
{
	struct conv_context_job *job = counter->job;
	const struct conv_probe *probe =
		branch->external ? NULL : conv_call_probe_at(&job->probes, branch->source);
	if (!probe)
		return NULL;
	struct conv_tree_node *node;
	CONV_TRY(node_of(counter, probe, &node));
	struct conv_profile_node *counts = &node->samples->counts;
	if (!conv_node_count_line(counts, (struct conv_location){ probe->index, 0 }, branch->count))
		return conv_error_no_memory();

	const char *callee;
	CONV_TRY(conv_probed_callee(job->debuginfo, &job->probes, branch->target, &callee));
	if (!callee)
		return NULL;
	struct conv_location location = { probe->index, probe->discriminator };
	return conv_add_call_to(job->tree.profile, counts, location, callee, branch->count);
}

static struct conv_error *count_context(struct counter *counter)
{
	struct conv_flow *flow = &counter->walk.flow;
	CONV_TRY(take_calls(counter));
	CONV_TRY(conv_runs_flatten(&flow->runs));
	conv_vector_for_each(run, &flow->runs)
		CONV_TRY(count_run(counter, run));
	conv_vector_for_each(branch, &flow->branches)
		CONV_TRY(count_branch(counter, branch));
	return NULL;
}

static struct conv_error *note_tail_calls(struct counter *counter)
{
	return conv_tail_calls_add(&counter->tail_calls, &counter->walk.flow);
}

static struct conv_error *for_each_context(struct counter *counter,
					   struct conv_error *(*visit)(struct counter *))
{
	for (counter->walk.next = 0;;) {
		bool found;
		CONV_TRY(conv_context_walk_next(&counter->walk, &found));
		if (!found)
			return NULL;
		CONV_TRY(visit(counter));
	}
}

struct conv_error *conv_count_context_probes(struct conv_context_job *job)
{
	CONV_CLEANUP(counter_deinit) struct counter counter = {
		.job = job,
		.scopes = calloc(job->probes.scopes.count + 1, sizeof(*counter.scopes)),
		.tail_calls = { .code = job->code,
				.debuginfo = job->debuginfo,
				.longest_way = conv_setting_or(
					job->options->contexts.tail_call_depth, SIZE_MAX) },
		.walk = { .code = job->code, .listing = &job->listing },
	};
	if (!counter.scopes)
		return conv_error_no_memory();
	if (conv_chosen(job->options->contexts.restores_tail_calls, true))
		CONV_TRY(for_each_context(&counter, note_tail_calls));
	return for_each_context(&counter, count_context);
}
