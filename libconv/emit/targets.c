#include "emit/targets.h"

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

struct conv_error *conv_list_candidates(const struct conv_count_set *set, const char *const *owners,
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
