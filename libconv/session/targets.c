#include "session/targets.h"

#include "selection/evidence.h"

/* Fewer only strayed into the binary, and would make whatever they hit its one hot place. */
enum {
	ADDRESSES_MIN = 100,
	BRANCH_STACKS_MIN = 10
};

static int compare_candidates(const void *left, const void *right)
{
	const struct conv_candidate *a = left;
	const struct conv_candidate *b = right;
	if (a->samples != b->samples)
		return CONV_COMPARE(b->samples, a->samples);
	return CONV_COMPARE(a->identity, b->identity);
}

/* `keys` are numbered like the candidates. */
static struct conv_error *add_candidate(struct conv_candidates *candidates,
					struct conv_strings *keys, const struct conv_count_set *set,
					size_t index_in_set)
{
	const struct conv_module_counts *module = &set->modules.items[index_in_set];
	const struct conv_module_identity *identity = &module->identity;
	struct conv_build_id_text id = conv_build_id_format(&identity->build_id);
	const char *key = *id.hex ? id.hex : identity->path;
	key = conv_strings_intern(keys, key, strlen(key));
	if (!key)
		return conv_error_no_memory();
	uint32_t index = conv_strings_number(key);
	if (index == candidates->count &&
	    !conv_vector_push(candidates, (struct conv_candidate){ .identity = identity,
								   .module = index_in_set }))
		return conv_error_no_memory();
	conv_accumulate(&candidates->items[index].samples,
			CONV_MAX(module->samples.by_address, module->samples.by_branches));
	return NULL;
}

static struct conv_error *list_candidates(const struct conv_count_set *set,
					  const char *const *owners,
					  struct conv_candidates *candidates)
{
	/* Paths with a build id come first, and then stand for their mappings without one. */
	CONV_CLEANUP(conv_strings_deinit) struct conv_strings keys = { 0 };
	CONV_CLEANUP(conv_strings_deinit) struct conv_strings identified_paths = { 0 };
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		const char *path = module->identity.path;
		if (owners[i] || module->identity.build_id.size == 0)
			continue;
		CONV_TRY(add_candidate(candidates, &keys, set, i));
		if (!conv_strings_intern(&identified_paths, path, strlen(path)))
			return conv_error_no_memory();
	}
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		const char *path = module->identity.path;
		if (!owners[i] && !conv_strings_find(&identified_paths, path, strlen(path)))
			CONV_TRY(add_candidate(candidates, &keys, set, i));
	}
	conv_vector_sort(candidates, compare_candidates);
	return NULL;
}

/* Chooses the event and the evidence as if the binaries' modules were all one binary. */
static struct conv_error *choose_for_all(struct conv_targets *targets)
{
	const struct conv_ownership *ownership = &targets->ownership;
	const struct conv_count_set *set = ownership->set;
	const struct conv_select_options *options = &targets->common.select;
	struct conv_selection *all = &targets->choice;
	all->matches = calloc(set->modules.count + 1, sizeof(*all->matches));
	all->uses_event = calloc(set->events.count + 1, sizeof(*all->uses_event));
	if (!all->matches || !all->uses_event)
		return conv_error_no_memory();
	for (size_t i = 0; i < set->modules.count; i++) {
		if (targets->takes_all || ownership->owners[i] ||
		    conv_ownership_is_shared(ownership, i)) {
			all->matches[i] = CONV_MATCH_NAME;
			all->set = set;
		}
	}
	/* If the named binaries are all later builds, the hottest recorded one decides instead. */
	if (!all->set)
		return NULL;
	CONV_TRY(conv_choose_events(all, options));
	/* A lone event needs no naming, and may have no name. */
	for (size_t i = 0; set->events.count > 1 && i < set->events.count; i++) {
		if (all->uses_event[i] &&
		    !conv_vector_push(&targets->chosen_events, set->events.items[i].name))
			return conv_error_no_memory();
	}
	bool has_branches =
		conv_supply_favours_stacks(conv_supply_of(all, all->uses_event), options);
	all->evidence = options->evidence == CONV_FROM_BRANCHES && !has_branches
				? CONV_FROM_ADDRESSES
				: options->evidence;
	return NULL;
}

static void follow_choice(const struct conv_targets *targets, struct conv_select_options *options)
{
	options->event_names = targets->chosen_events.items;
	options->event_name_count = targets->chosen_events.count;
	options->evidence = targets->choice.evidence;
	options->keeps_evidence = true;
}

/* Whether the binary was recorded in another way than the others, and is better converted alone. */
static struct conv_error *differs_from_choice(struct conv_targets *targets, bool *ret)
{
	const struct conv_selection *choice = &targets->choice;
	struct conv_select_options options = targets->options.select;
	struct conv_sample_counts samples;
	CONV_TRY(conv_ownership_count_samples(&targets->ownership, targets->image, &options.match,
					      &samples));
	if (samples.by_address < ADDRESSES_MIN && samples.by_branches < BRANCH_STACKS_MIN)
		return NULL;

	CONV_CLEANUP(conv_selection_deinit) struct conv_selection own = { 0 };
	options.log = NULL;
	struct conv_error *error = conv_select(choice->set, targets->image, &options, &own);
	bool has_failed = error != NULL;
	CONV_TRY(conv_keep_if_fatal(error));
	uint64_t shared =
		conv_supply_figure(conv_supply_of(&own, choice->uses_event), choice->evidence);
	uint64_t alone = conv_supply_figure(conv_supply_of(&own, own.uses_event), own.evidence);
	/* Converting it alone gives the error again, which matters only if nothing else will do. */
	*ret = has_failed ? shared == 0
			  : own.evidence != choice->evidence || conv_is_outweighed(shared, alone);
	return NULL;
}

struct conv_error *conv_targets_begin(struct conv_targets *targets)
{
	const struct conv_count_set *counts = &targets->session->inputs.counts;
	struct conv_select_options *select = &targets->common.select;
	CONV_TRY(conv_ownership_init(&targets->ownership, counts, &targets->session->resolver.named,
				     &select->match));
	select->match.owners = targets->ownership.owners;
	if (targets->takes_all || targets->session->resolver.named.count > 1)
		CONV_TRY(choose_for_all(targets));
	if (targets->choice.set && targets->keeps_one_unit)
		follow_choice(targets, select);
	return list_candidates(counts, targets->ownership.owners, &targets->candidates);
}

void conv_targets_deinit(struct conv_targets *targets)
{
	conv_resolver_release(&targets->session->resolver);
	conv_ownership_deinit(&targets->ownership);
	conv_selection_deinit(&targets->choice);
	conv_vector_deinit(&targets->chosen_events);
	conv_vector_deinit(&targets->candidates);
}

bool conv_targets_next(struct conv_targets *targets, bool wants_recorded)
{
	struct conv_resolver *resolver = &targets->session->resolver;
	conv_resolver_release(resolver);
	if (targets->visited < resolver->named.count) {
		targets->image = resolver->named.items[targets->visited++];
		return true;
	}
	while (wants_recorded &&
	       targets->visited - resolver->named.count < targets->candidates.count) {
		targets->candidate =
			&targets->candidates.items[targets->visited++ - resolver->named.count];
		/* An earlier candidate may be the same file under another spelling. */
		if (!targets->ownership.owners[targets->candidate->module])
			return true;
	}
	return false;
}

static struct conv_error *open_candidate(struct conv_targets *targets)
{
	const struct conv_module_identity *identity = targets->candidate->identity;
	if (strcmp(identity->path, CONV_ANONYMOUS_PATH) == 0 ||
	    strcmp(identity->path, "[vdso]") == 0)
		return conv_error_create(CONV_BINARY_ABSENT, "%s: has no file", identity->path);
	struct conv_match_options *match = &targets->options.select.match;
	if (identity->build_id.size == 0) {
		match->module_paths = &identity->path;
		match->module_path_count = 1;
	}
	match->is_kernel = conv_starts_with(identity->path, CONV_KERNEL_PATH);
	/* The file is the recorded build, and another build of its name is a candidate itself. */
	if (identity->build_id.size > 0 && !identity->has_mixed_builds)
		match->ignore_build_id = false;
	struct conv_session *session = targets->session;
	return conv_resolver_open(&session->resolver, identity,
				  session->debug_info != CONV_DEBUG_INFO_UNWANTED, &targets->image);
}

struct conv_error *conv_targets_open(struct conv_targets *targets)
{
	targets->options = targets->common;
	if (targets->candidate)
		CONV_TRY(open_candidate(targets));
	if (!targets->choice.set || targets->keeps_one_unit)
		return NULL;
	bool differs = false;
	CONV_TRY(differs_from_choice(targets, &differs));
	if (!differs)
		follow_choice(targets, &targets->options.select);
	return NULL;
}

struct conv_error *conv_targets_take(struct conv_targets *targets, const char *owner)
{
	return conv_ownership_take(&targets->ownership, targets->image,
				   &targets->options.select.match, owner);
}
