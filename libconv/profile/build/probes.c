#include "profile/build/probes.h"

#include "profile/build/keys.h"

struct counter {
	const struct conv_probes *probes;
	struct conv_profile *profile;
	struct conv_profile_node **nodes; /* by scope; NULL until it has a probe in the profile */
};

struct conv_probe_walk conv_probes_in(struct conv_code_map *code, const struct conv_probes *probes,
				      const struct conv_run *run)
{
	return (struct conv_probe_walk){ code, probes, conv_probe_from(probes, run->start),
					 run->end };
}

struct conv_error *conv_probe_walk_next(struct conv_probe_walk *walk, const struct conv_probe **ret)
{
	const struct conv_probe_list *all = &walk->probes->by_address;
	*ret = NULL;
	while (!*ret && walk->next < all->count && all->items[walk->next].link_addr < walk->end) {
		const struct conv_probe *probe = &all->items[walk->next++];
		bool is_at_insn;
		CONV_TRY(conv_code_map_has_insn(walk->code, probe->link_addr, &is_at_insn));
		*ret = is_at_insn ? probe : NULL;
	}
	return NULL;
}

static const struct conv_probe_scope *outermost_scope(const struct conv_probes *probes,
						      const struct conv_probe *probe)
{
	const struct conv_probe_scope *scope = &probes->scopes.items[probe->scope];
	while (scope->caller != CONV_NO_PROBE_SCOPE)
		scope = &probes->scopes.items[scope->caller];
	return scope;
}

struct conv_error *conv_probed_callee(struct conv_debuginfo *debuginfo,
				      const struct conv_probes *probes, uint64_t link_addr,
				      const char **ret)
{
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(debuginfo, link_addr, &range));
	*ret = NULL;
	if (!range || range->start != link_addr)
		return NULL;

	/* The last probes of the function before may lie at this one's start. */
	const char *first_found = NULL;
	const struct conv_probe_list *all = &probes->by_address;
	*ret = range->function->name;
	for (size_t i = conv_probe_from(probes, link_addr);
	     i < all->count && all->items[i].link_addr < range->end; i++) {
		const char *name = outermost_scope(probes, &all->items[i])->function;
		if (strcmp(name, *ret) == 0)
			return NULL;
		if (first_found && all->items[i].link_addr > all->items[i - 1].link_addr)
			break;
		first_found = first_found ? first_found : name;
	}
	*ret = first_found ? first_found : *ret;
	return NULL;
}

/* Where the compiler lost the call site, an inlinee counts as the function itself. */
static bool is_top_level(const struct conv_probe_scope *scope)
{
	return scope->caller == CONV_NO_PROBE_SCOPE || scope->call_site == 0;
}

/* Adds `count` to the totals on the way to the scope's node. NULL if out of memory. */
static struct conv_profile_node *reach_node(struct counter *counter, uint32_t number,
					    uint64_t count)
{
	const struct conv_probe_scope *scope = &counter->probes->scopes.items[number];
	struct conv_profile_node **node = &counter->nodes[number];
	if (!is_top_level(scope)) {
		struct conv_profile_node *caller = reach_node(counter, scope->caller, count);
		struct conv_location call_site = { scope->call_site, 0 };
		if (caller && !*node)
			*node = conv_profile_inlinee(counter->profile, caller, call_site,
						     scope->function);
	} else if (!*node) {
		*node = conv_profile_function(counter->profile, scope->function);
	}
	if (*node) {
		(*node)->checksum = scope->checksum;
		conv_accumulate(&(*node)->total, count);
	}
	return *node;
}

/* Copies of a probe add up, since each stands for executions of its own. */
static struct conv_error *count_probe(struct counter *counter, const struct conv_probe *probe,
				      uint64_t count)
{
	struct conv_profile_node *node = reach_node(counter, probe->scope, count);
	struct conv_location location = { probe->index, probe->discriminator };
	struct conv_profile_line *line = node ? conv_profile_line(node, location) : NULL;
	if (!line)
		return conv_error_no_memory();
	conv_accumulate(&line->count, count);
	if (probe->index == CONV_ENTRY_PROBE &&
	    is_top_level(&counter->probes->scopes.items[probe->scope]))
		conv_accumulate(&node->head_count, count);
	return NULL;
}

static struct conv_error *count_run(struct counter *counter, struct conv_code_map *code,
				    const struct conv_run *run)
{
	struct conv_probe_walk walk = conv_probes_in(code, counter->probes, run);
	for (;;) {
		const struct conv_probe *probe;
		CONV_TRY(conv_probe_walk_next(&walk, &probe));
		if (!probe)
			return NULL;
		CONV_TRY(count_probe(counter, probe, run->count));
	}
}

static struct conv_error *count_call(struct counter *counter, struct conv_debuginfo *debuginfo,
				     const struct conv_flow_branch *branch)
{
	const struct conv_probe *probe =
		branch->external ? NULL : conv_call_probe_at(counter->probes, branch->source);
	const char *callee = NULL;
	if (probe)
		CONV_TRY(conv_probed_callee(debuginfo, counter->probes, branch->target, &callee));
	if (!callee)
		return NULL;
	struct conv_profile_node *node = reach_node(counter, probe->scope, 0);
	if (!node)
		return conv_error_no_memory();
	struct conv_location location = { probe->index, 0 };
	return conv_add_call_to(counter->profile, node, location, callee, branch->count);
}

struct conv_error *conv_count_probes(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				     const struct conv_probes *probes, const struct conv_flow *flow,
				     struct conv_profile *profile)
{
	CONV_AUTO_FREE struct conv_profile_node **nodes =
		(struct conv_profile_node **)calloc(probes->scopes.count + 1, sizeof(*nodes));
	if (!nodes)
		return conv_error_no_memory();
	struct counter counter = { probes, profile, nodes };
	profile->flow_sensitive |= probes->have_discriminators;
	conv_vector_for_each(run, &flow->runs)
		CONV_TRY(count_run(&counter, code, run));
	conv_vector_for_each(branch, &flow->branches)
		CONV_TRY(count_call(&counter, debuginfo, branch));
	conv_vector_for_each(function, &profile->functions)
		conv_node_raise_lines_to_calls(*function);
	return NULL;
}
