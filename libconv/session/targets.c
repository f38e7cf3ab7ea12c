#include "session/targets.h"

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

/* If the named binaries are all later builds, the hottest recorded one decides instead. */
static bool needs_choice(const struct conv_targets *targets)
{
	const struct conv_claims *claims = &targets->claims;
	bool has_samples = false;
	for (size_t i = 0; i < claims->set->modules.count; i++)
		has_samples |= claims->owners[i] || conv_claims_is_shared(claims, i);
	return targets->takes_all || (targets->session->resolver.named.count > 1 && has_samples);
}

struct conv_error *conv_targets_begin(struct conv_targets *targets)
{
	const struct conv_count_set *counts = &targets->session->inputs.counts;
	struct conv_select_options *select = &targets->common.select;
	CONV_TRY(conv_claims_init(&targets->claims, counts, &targets->session->resolver.named,
				  &select->match));
	select->match.owners = targets->claims.owners;
	if (needs_choice(targets))
		CONV_TRY(conv_choose_for_all(&targets->claims, targets->takes_all, select,
					     &targets->choice));
	if (targets->choice.uses_event && targets->keeps_one_unit)
		conv_follow_choice(&targets->choice, select);
	return list_candidates(counts, targets->claims.owners, &targets->candidates);
}

void conv_targets_deinit(struct conv_targets *targets)
{
	conv_resolver_release(&targets->session->resolver);
	conv_claims_deinit(&targets->claims);
	conv_shared_choice_deinit(&targets->choice);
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
		if (!targets->claims.owners[targets->candidate->module])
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
	return conv_resolver_open(&targets->session->resolver, identity, true, &targets->image);
}

struct conv_error *conv_targets_open(struct conv_targets *targets)
{
	targets->options = targets->common;
	if (targets->candidate)
		CONV_TRY(open_candidate(targets));
	if (!targets->choice.uses_event || targets->keeps_one_unit)
		return NULL;
	/* A binary that was recorded in another way than the others is converted as if alone. */
	bool differs;
	CONV_TRY(conv_differs_from_choice(&targets->choice, &targets->claims, targets->image,
					  targets->options.select, &differs));
	if (!differs)
		conv_follow_choice(&targets->choice, &targets->options.select);
	return NULL;
}

struct conv_error *conv_targets_take(struct conv_targets *targets, const char *owner)
{
	return conv_claims_take(&targets->claims, targets->image, &targets->options.select.match,
				owner);
}
