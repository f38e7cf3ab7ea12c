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
	bool is_code_cache =
		conv_path_is_memfd(path) && (strstr(path, "jit") || strstr(path, "doublemapper"));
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

/* Tells apart the modules of one path and build. */
struct variant {
	uint64_t place; /* of a library in its archive, or the size of nameless code */
	uint64_t is_moved;
};

static struct conv_error *intern(struct conv_modules *modules, const char *path,
				 const struct conv_build_id *build_id, struct variant variant,
				 struct conv_module **ret)
{
	CONV_AUTO_BUFFER struct conv_buffer key = { 0 };
	conv_buffer_append(&key, path, length_without_deleted(path));
	conv_buffer_append(&key, "", 1);
	conv_buffer_append(&key, &variant, sizeof(variant));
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

		if (!build_id && !conv_table_add(&modules->family_sizes, family_of(path), 1))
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

static struct conv_error *add_file(struct conv_modules *modules, const char *path,
				   const struct conv_build_id *build_id, struct variant variant,
				   struct conv_module **ret)
{
	bool is_in_flood = !build_id && conv_table_get(&modules->family_sizes, family_of(path)) >=
						CONV_FLOOD_SIZE;
	if (is_in_flood || is_anonymous(path))
		return intern(modules, CONV_ANONYMOUS_PATH, NULL, (struct variant){ 0 }, ret);
	return intern(modules, path, build_id, variant, ret);
}

struct conv_error *conv_modules_add(struct conv_modules *modules, const char *path,
				    const struct conv_build_id *build_id,
				    const struct conv_module **ret)
{
	struct conv_module *module;
	CONV_TRY(add_file(modules, path, build_id, (struct variant){ 0 }, &module));
	*ret = module;
	return NULL;
}

/* The result does not depend on the order of the mappings. */
static void note_mapping(struct conv_mapped_code *code, uint64_t runtime_addr,
			 struct conv_extent extent)
{
	uint64_t fixed_addr = runtime_addr <= UINT32_MAX ? runtime_addr : 0;
	if (conv_extent_is_empty(code->mapped) || extent.start < code->mapped.start)
		code->fixed_addr = fixed_addr;
	else if (extent.start == code->mapped.start && fixed_addr != code->fixed_addr)
		code->fixed_addr = 0;
	conv_extent_widen(&code->mapped, extent);
}

struct conv_error *conv_modules_add_mapped(struct conv_modules *modules, const struct conv_map *map,
					   const struct conv_module **ret)
{
	struct variant variant = { .place =
					   conv_path_is_archive(map->path) ? map->file_offset : 0 };
	struct conv_module *module;
	CONV_TRY(add_file(modules, map->path, map->build_id, variant, &module));
	*ret = module;
	struct conv_extent extent = { map->file_offset,
				      conv_saturating_add(map->file_offset, map->size) };
	if (module->is_anonymous || *map->path != '/' || conv_extent_is_empty(extent))
		return NULL;
	module->is_transient |= conv_path_is_memfd(map->path) || map->path[strlen(module->path)];
	note_mapping(&module->code, map->runtime_addr, extent);
	return NULL;
}

struct conv_error *conv_modules_add_moved(struct conv_modules *modules,
					  const struct conv_module *file, struct conv_extent moved,
					  const struct conv_module **ret)
{
	struct variant variant = { conv_path_is_archive(file->path) ? file->code.mapped.start : 0,
				   true };
	struct conv_module *module;
	CONV_TRY(intern(modules, file->path, file->build_id.size > 0 ? &file->build_id : NULL,
			variant, &module));
	module->unmoved = file;
	conv_extent_widen(&module->code.moved, moved);
	*ret = module;
	return NULL;
}

struct conv_error *conv_modules_add_nameless(struct conv_modules *modules, uint64_t runtime_addr,
					     uint64_t size, const struct conv_module **ret)
{
	struct conv_module *module;
	CONV_TRY(intern(modules, CONV_ANONYMOUS_PATH, NULL, (struct variant){ size, true },
			&module));
	module->is_anonymous = false;
	note_mapping(&module->code, runtime_addr, (struct conv_extent){ 0, size });
	*ret = module;
	return NULL;
}

struct conv_mapped_code conv_module_code(const struct conv_module *module)
{
	if (!module->unmoved)
		return module->code;
	/* If the code was moved before the recording began, only the rest was seen mapped. */
	struct conv_mapped_code code = module->unmoved->code;
	code.moved = module->code.moved;
	uint64_t below = code.mapped.start - CONV_MIN(code.moved.start, code.mapped.start);
	code.fixed_addr -= CONV_MIN(below, code.fixed_addr);
	conv_extent_widen(&code.mapped, code.moved);
	return code;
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
