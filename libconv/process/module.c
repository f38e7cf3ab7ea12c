#include "process/module.h"

#include "base/buffer.h"

void conv_modules_deinit(struct conv_modules *modules)
{
	conv_vector_deinit(&modules->all);
	conv_strings_deinit(&modules->keys);
	conv_table_deinit(&modules->family_sizes);
	conv_vector_deinit(&modules->listed_builds);
	conv_strings_deinit(&modules->listed_paths);
	conv_arena_deinit(&modules->arena);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[anon:", "[heap]", "[stack",
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(prefixes); i++) {
		if (conv_starts_with(path, prefixes[i]))
			return true;
	}
	/*
	 * `perf inject --jit` makes a file of each piece of code.
	 * Some runtimes map theirs twice.
	 */
	bool is_injected =
		conv_starts_with(conv_file_name(path), "jitted-") && conv_ends_with(path, ".so");
	bool is_code_cache = conv_starts_with(path, "/memfd:") &&
			     (strstr(path, "jit") || strstr(path, "doublemapper"));
	bool is_perf_map = conv_starts_with(path, "/tmp/perf-") && conv_ends_with(path, ".map");
	return *path == '\0' || is_injected || is_code_cache || is_perf_map;
}

static enum conv_offset_kind offset_kind_of(const char *path)
{
	if (strcmp(path, CONV_LINKED_PATH) == 0)
		return CONV_OFFSETS_ARE_LINK_ADDRESSES;
	if (!conv_starts_with(path, CONV_KERNEL_PATH))
		return CONV_OFFSETS_IN_FILE;
	return conv_ends_with(path, "]_stext") ? CONV_OFFSETS_FROM_STEXT : CONV_OFFSETS_FROM_TEXT;
}

/* The kernel adds this to the path of a file that was removed or replaced after it was opened. */
static size_t length_without_deleted(const char *path)
{
	static const char suffix[] = " (deleted)";
	return strlen(path) - (conv_ends_with(path, suffix) ? strlen(suffix) : 0);
}

static uint64_t family_of(const char *path)
{
	uint64_t hash = 0;
	for (; *path; path++) {
		if (*path < '0' || *path > '9')
			hash = conv_hash_integer(hash + (unsigned char)*path) + hash;
	}
	return hash;
}

struct conv_error *conv_modules_add(struct conv_modules *modules, const char *path,
				    const struct conv_build_id *build_id,
				    const struct conv_module **ret)
{
	uint64_t family = family_of(path);
	bool is_in_flood =
		!build_id && conv_table_get(&modules->family_sizes, family) >= CONV_FLOOD_SIZE;
	if (is_in_flood || is_anonymous(path)) {
		path = CONV_ANONYMOUS_PATH;
		build_id = NULL;
	}
	CONV_AUTO_BUFFER struct conv_buffer key = { 0 };
	conv_buffer_append(&key, path, length_without_deleted(path));
	conv_buffer_append(&key, "", 1);
	if (build_id)
		conv_buffer_append(&key, build_id->bytes, build_id->size);
	CONV_TRY(conv_buffer_status(&key));

	const char *kept = conv_strings_intern(&modules->keys, key.bytes.items, key.bytes.count);
	if (!kept)
		return conv_error_no_memory();
	uint32_t index = conv_strings_number(kept);
	if (index == modules->all.count) {
		struct conv_module *module = conv_arena_allocate(&modules->arena, sizeof(*module));
		if (!module || !conv_vector_push(&modules->all, module))
			return conv_error_no_memory();

		if (!build_id && !conv_table_add(&modules->family_sizes, family, 1))
			return conv_error_no_memory();
		module->index = index;
		module->is_anonymous = is_anonymous(path);
		module->offset_kind = offset_kind_of(path);
		module->path = kept;
		if (build_id) {
			module->build_id = *build_id;
			modules->has_build_ids = true;
		}
	}
	*ret = modules->all.items[index];
	return NULL;
}

struct conv_error *conv_modules_list_build(struct conv_modules *modules, const char *path,
					   const struct conv_build_id *build_id)
{
	if (is_anonymous(path))
		return NULL;
	const char *kept =
		conv_strings_intern(&modules->listed_paths, path, length_without_deleted(path));
	if (!kept)
		return conv_error_no_memory();
	uint32_t index = conv_strings_number(kept);
	if (index < modules->listed_builds.count) {
		struct conv_listed_build *listed = &modules->listed_builds.items[index];
		if (!conv_build_id_matches(&listed->build_id, build_id))
			listed->is_mixed = true;
		return NULL;
	}
	modules->has_build_ids = true;
	struct conv_listed_build listed = { .build_id = *build_id };
	return conv_vector_push(&modules->listed_builds, listed) ? NULL : conv_error_no_memory();
}

struct conv_listed_build conv_modules_listed_build(const struct conv_modules *modules,
						   const char *path)
{
	if (conv_starts_with(path, CONV_KERNEL_PATH))
		path = CONV_KERNEL_PATH;
	const char *listed =
		conv_strings_find(&modules->listed_paths, path, length_without_deleted(path));
	if (!listed)
		return (struct conv_listed_build){ 0 };
	return modules->listed_builds.items[conv_strings_number(listed)];
}

struct conv_listed_build conv_module_build(const struct conv_modules *modules,
					   const struct conv_module *module)
{
	if (module->build_id.size > 0)
		return (struct conv_listed_build){ .build_id = module->build_id };
	return conv_modules_listed_build(modules, module->path);
}
