#include "emit/match.h"

/* How well a module's path fits the binary. Higher is better. */
enum likeness {
	UNLIKE,
	SAME_FILE_NAME,
	SAME_PATH
};

struct matcher {
	const char *path;      /* as the user gave it */
	const char *real_path; /* absolute, with links followed: as the kernel records it */
	const struct conv_build_id *build_id;
	const struct conv_match_options *options;
	const struct conv_module_identity *modules;
	enum conv_match *matches;
	size_t count;
	struct conv_strings confirmed_paths; /* of the modules that carry the build id */
};

static void matcher_deinit(struct matcher *matcher)
{
	conv_strings_deinit(&matcher->confirmed_paths);
}

static enum likeness likeness_of(const struct matcher *matcher, const char *path)
{
	const struct conv_match_options *options = matcher->options;
	if (options->module_path_count > 0) {
		for (size_t i = 0; i < options->module_path_count; i++) {
			if (strcmp(path, options->module_paths[i]) == 0)
				return SAME_PATH;
		}
		return UNLIKE;
	}
	/* The kernel leaves the id out of a mapping when it cannot read it at that moment. */
	if (strcmp(path, matcher->real_path) == 0 || strcmp(path, matcher->path) == 0 ||
	    conv_strings_find(&matcher->confirmed_paths, path, strlen(path)))
		return SAME_PATH;
	const char *name = conv_file_name(path);
	if (strcmp(name, conv_file_name(matcher->real_path)) == 0 ||
	    strcmp(name, conv_file_name(matcher->path)) == 0)
		return SAME_FILE_NAME;
	return UNLIKE;
}

static bool is_other_build(const struct matcher *matcher, const struct conv_module_identity *module)
{
	if (module->build_id.size == 0)
		return false;
	return module->has_mixed_builds ||
	       !conv_build_id_matches(&module->build_id, matcher->build_id);
}

static struct conv_error *match_build_ids(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->count; i++) {
		const struct conv_module_identity *module = &matcher->modules[i];
		matcher->matches[i] = CONV_MATCH_NONE;
		if (module->build_id.size == 0 || is_other_build(matcher, module))
			continue;
		if (matcher->options->module_path_count > 0 &&
		    likeness_of(matcher, module->path) == UNLIKE)
			continue;
		matcher->matches[i] = CONV_MATCH_BUILD_ID;
		if (!conv_strings_intern(&matcher->confirmed_paths, module->path,
					 strlen(module->path)))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *wrong_build(const struct matcher *matcher,
				      const struct conv_module_identity *module)
{
	if (module->has_mixed_builds)
		return conv_error_create(
			CONV_WRONG_BUILD,
			"%s: %s was rebuilt while it was being recorded, and the samples do not say "
			"which build they are from; record with `perf record --buildid-mmap`, or "
			"override with --ignore-build-id",
			matcher->path, module->path);
	struct conv_build_id_text own = conv_build_id_format(matcher->build_id);
	struct conv_build_id_text recorded = conv_build_id_format(&module->build_id);
	return conv_error_create(
		CONV_WRONG_BUILD,
		"%s: is a different build from the recorded %s (build id %s, recorded "
		"%s); give the binary that was run, or override with --ignore-build-id",
		matcher->path, module->path, *own.hex ? own.hex : "none", recorded.hex);
}

/* `a` may be NULL. */
static struct conv_error *check_same_file(const struct matcher *matcher,
					  const struct conv_module_identity *a,
					  const struct conv_module_identity *b)
{
	if (!a || strcmp(a->path, b->path) == 0 ||
	    conv_build_id_matches(&a->build_id, &b->build_id))
		return NULL;
	return conv_error_create(
		CONV_AMBIGUOUS,
		"%s: both %s and %s were recorded, and no build id says which it is; "
		"name each one to use with --module PATH",
		matcher->path, a->path, b->path);
}

/* A file name is the last resort, among the recordings with build ids or among those without. */
static enum likeness likeness_needed(const struct matcher *matcher, bool others_have_ids)
{
	for (size_t i = 0; i < matcher->count; i++) {
		const struct conv_module_identity *module = &matcher->modules[i];
		if (module->others_have_ids == others_have_ids &&
		    likeness_of(matcher, module->path) == SAME_PATH)
			return SAME_PATH;
	}
	return SAME_FILE_NAME;
}

static struct conv_error *match_names(const struct matcher *matcher)
{
	const enum likeness needed[] = { likeness_needed(matcher, false),
					 likeness_needed(matcher, true) };
	const struct conv_module_identity *by_file_name = NULL;
	const struct conv_module_identity *refused = NULL;
	bool has_match = matcher->confirmed_paths.all.count > 0;
	for (size_t i = 0; i < matcher->count; i++) {
		const struct conv_module_identity *module = &matcher->modules[i];
		enum likeness likeness = likeness_of(matcher, module->path);
		if (matcher->matches[i] == CONV_MATCH_BUILD_ID || likeness == UNLIKE)
			continue;
		if (is_other_build(matcher, module) && !matcher->options->ignore_build_id) {
			matcher->matches[i] = CONV_MATCH_OTHER_BUILD;
			refused = module;
			continue;
		}
		if (likeness < needed[module->others_have_ids])
			continue;
		if (likeness == SAME_FILE_NAME) {
			CONV_TRY(check_same_file(matcher, by_file_name, module));
			by_file_name = module;
		}
		matcher->matches[i] = CONV_MATCH_NAME;
		has_match = true;
	}
	return refused && !has_match ? wrong_build(matcher, refused) : NULL;
}

struct conv_error *conv_match_binary(const struct conv_image *image,
				     const struct conv_module_identity *modules, size_t count,
				     const struct conv_match_options *options,
				     enum conv_match *matches)
{
	const char *path = conv_image_path(image);
	CONV_AUTO_FREE char *real_path = realpath(path, NULL);
	CONV_CLEANUP(matcher_deinit) struct matcher matcher = {
		.path = path,
		.real_path = real_path ? real_path : path,
		.build_id = conv_image_build_id(image),
		.options = options,
		.modules = modules,
		.count = count,
	};
	matcher.matches = matches;

	CONV_TRY(match_build_ids(&matcher));
	return match_names(&matcher);
}
