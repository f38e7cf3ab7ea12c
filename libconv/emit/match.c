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
};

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
	if (strcmp(path, matcher->real_path) == 0 || strcmp(path, matcher->path) == 0)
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

/* Marks the modules that carry the binary's build id, and collects their paths. */
static struct conv_error *match_build_ids(const struct matcher *matcher, struct conv_strings *paths)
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
		if (!conv_strings_intern(paths, module->path, strlen(module->path)))
			return conv_error_no_memory();
	}
	return NULL;
}

/* The kernel leaves the id out of a mapping when it cannot read it at that moment. */
static void match_rest_of_paths(const struct matcher *matcher, const struct conv_strings *paths)
{
	for (size_t i = 0; i < matcher->count; i++) {
		const struct conv_module_identity *module = &matcher->modules[i];
		if (matcher->matches[i] != CONV_MATCH_NONE)
			continue;
		enum likeness likeness = likeness_of(matcher, module->path);
		if (conv_strings_find(paths, module->path, strlen(module->path)))
			likeness = SAME_PATH;
		if (likeness != UNLIKE && is_other_build(matcher, module))
			matcher->matches[i] = CONV_MATCH_OTHER_BUILD;
		else if (likeness == SAME_PATH)
			matcher->matches[i] = CONV_MATCH_NAME;
	}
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

static struct conv_error *match_names(const struct matcher *matcher)
{
	enum likeness best = SAME_FILE_NAME;
	for (size_t i = 0; i < matcher->count; i++) {
		if (likeness_of(matcher, matcher->modules[i].path) == SAME_PATH)
			best = SAME_PATH;
	}

	const struct conv_module_identity *chosen = NULL;
	const struct conv_module_identity *refused = NULL;
	for (size_t i = 0; i < matcher->count; i++) {
		const struct conv_module_identity *module = &matcher->modules[i];
		if (likeness_of(matcher, module->path) != best)
			continue;
		if (is_other_build(matcher, module) && !matcher->options->ignore_build_id) {
			matcher->matches[i] = CONV_MATCH_OTHER_BUILD;
			refused = module;
			continue;
		}
		if (chosen && best == SAME_FILE_NAME && strcmp(chosen->path, module->path) != 0 &&
		    !conv_build_id_matches(&chosen->build_id, &module->build_id))
			return conv_error_create(
				CONV_AMBIGUOUS,
				"%s: both %s and %s were recorded, and no build id says "
				"which it is; name each one to use with --module PATH",
				matcher->path, chosen->path, module->path);
		matcher->matches[i] = CONV_MATCH_NAME;
		chosen = module;
	}
	return refused && !chosen ? wrong_build(matcher, refused) : NULL;
}

struct conv_error *conv_match_binary(const struct conv_image *image,
				     const struct conv_module_identity *modules, size_t count,
				     const struct conv_match_options *options,
				     enum conv_match *matches)
{
	const char *path = conv_image_path(image);
	CONV_AUTO_FREE char *real_path = realpath(path, NULL);
	struct matcher matcher = {
		.path = path,
		.real_path = real_path ? real_path : path,
		.build_id = conv_image_build_id(image),
		.options = options,
		.modules = modules,
		.count = count,
	};
	matcher.matches = matches;

	CONV_CLEANUP(conv_strings_deinit) struct conv_strings confirmed_paths = { 0 };
	CONV_TRY(match_build_ids(&matcher, &confirmed_paths));
	if (confirmed_paths.all.count == 0)
		return match_names(&matcher);
	match_rest_of_paths(&matcher, &confirmed_paths);
	return NULL;
}
