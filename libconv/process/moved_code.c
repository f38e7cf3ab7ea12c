#include "process/moved_code.h"

/* Loaders move code early and in few pieces. Beyond these limits it is a JIT compiler at work. */
enum {
	NEIGHBOURS_MAX = 16,
	MOVED_FILES_MAX = 256
};

struct search {
	struct conv_modules *modules;
	const struct conv_space *space;
	struct conv_regions *copies;
};

static struct conv_region region_at(const struct conv_space *space, uint64_t runtime_addr)
{
	return conv_space_find(space, runtime_addr, UINT64_MAX);
}

/* The file whose code a region holds, or may hold a copy of. NULL if there is none. */
static const struct conv_module *file_in(const struct conv_region *region)
{
	if (region->moved)
		return region->moved->unmoved;
	const struct conv_module *module = region->module;
	return module && !conv_extent_is_empty(module->code.mapped) ? module : NULL;
}

/* Libraries are loaded from memfds and temporary files too, one after another at one address. */
static bool may_hold_copy(const struct search *search, const struct conv_module *memory,
			  const struct conv_module *file)
{
	if (!memory || !file)
		return false;
	return memory->is_anonymous ||
	       (memory->is_transient && !file->is_transient &&
		conv_module_build(search->modules, memory).build_id.size == 0);
}

/* Takes `memory` for more of the file in `original`, unless it would lie before its start. */
static struct conv_error *add_copy(const struct search *search, struct conv_region memory,
				   const struct conv_region *original)
{
	const struct conv_module *file = file_in(original);
	memory.displacement = original->displacement;
	struct conv_extent moved = { memory.start - memory.displacement,
				     memory.end - memory.displacement };
	if (!may_hold_copy(search, memory.module, file) || conv_extent_is_empty(moved) ||
	    moved.end > UINT32_MAX)
		return NULL;
	CONV_TRY(conv_modules_add_moved(search->modules, file, moved, &memory.moved));
	return conv_vector_push(search->copies, memory) ? NULL : conv_error_no_memory();
}

static struct conv_error *add_replacements(const struct search *search,
					   const struct conv_region *region)
{
	for (struct conv_region part = *region; part.start < region->end; part.start = part.end) {
		struct conv_region replaced = region_at(search->space, part.start);
		part.end = CONV_MIN(replaced.end, region->end);
		CONV_TRY(add_copy(search, part, &replaced));
	}
	return NULL;
}

/* Mappings that were made before the recording are listed by rising address. */
static struct conv_error *add_memory_below(const struct search *search,
					   const struct conv_region *file)
{
	uint64_t start = file->start;
	for (size_t i = 0; i < NEIGHBOURS_MAX && start > 0; i++) {
		struct conv_region below = region_at(search->space, start - 1);
		size_t earlier_count = search->copies->count;
		if (below.end == start && !(below.moved && below.moved->unmoved))
			CONV_TRY(add_copy(search, below, file));
		if (search->copies->count == earlier_count)
			break;
		start = below.start;
	}
	return NULL;
}

/* The program is the first thing that a process maps, so it has been replaced whole. */
static struct conv_error *add_nameless(const struct search *search, struct conv_region memory)
{
	memory.displacement = memory.start;
	CONV_TRY(conv_modules_add_nameless(search->modules, memory.start, memory.end - memory.start,
					   &memory.moved));
	return conv_vector_push(search->copies, memory) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_find_copies(struct conv_modules *modules, const struct conv_space *space,
				    const struct conv_region *region, uint64_t generated_regions,
				    struct conv_regions *copies)
{
	const struct search search = { modules, space, copies };
	const struct conv_module *module = region->module;
	if (region->start >= region->end)
		return NULL;
	if (module->is_anonymous && !space->root)
		return add_nameless(&search, *region);
	bool is_memory = module->is_anonymous || module->is_transient;
	if (is_memory)
		CONV_TRY(add_replacements(&search, region));
	if (copies->count > 0 || generated_regions > NEIGHBOURS_MAX)
		return NULL;

	/* A file's data follows its code, so other code next to it is what is left of a move. */
	struct conv_region below = region_at(space, region->start - 1);
	if (is_memory && below.end == region->start)
		CONV_TRY(add_copy(&search, *region, &below));
	return copies->count == 0 ? add_memory_below(&search, region) : NULL;
}

const struct conv_module *conv_moved_variant(const struct conv_moved_file *files,
					     const struct conv_module *file)
{
	for (; files; files = files->next) {
		if (files->variant->unmoved == file)
			return files->variant;
	}
	return NULL;
}

static bool push(const struct conv_moved_file **files, const struct conv_module *variant,
		 struct conv_arena *arena)
{
	struct conv_moved_file *added = conv_arena_allocate(arena, sizeof(*added));
	if (added) {
		*added = (struct conv_moved_file){ variant, *files };
		*files = added;
	}
	return added != NULL;
}

static bool forget(const struct conv_moved_file **files, const struct conv_module *variant,
		   struct conv_arena *arena)
{
	const struct conv_moved_file *earlier = *files;
	for (*files = NULL; earlier; earlier = earlier->next) {
		if (earlier->variant != variant && !push(files, earlier->variant, arena))
			return false;
	}
	return true;
}

static size_t count_files(const struct conv_moved_file *files)
{
	size_t count = 0;
	for (; files; files = files->next)
		count++;
	return count;
}

/* What is left of the file's earlier mapping, or of its copy, lies right beside the region. */
static bool continues_copy(const struct conv_space *space, const struct conv_region *region,
			   const struct conv_module *variant)
{
	struct conv_region below = region_at(space, region->start - 1);
	struct conv_region above = region_at(space, region->end);
	return (below.moved == variant && below.displacement == region->displacement) ||
	       (above.moved == variant && above.displacement == region->displacement);
}

bool conv_moved_files_update(const struct conv_moved_file **files, const struct conv_space *space,
			     const struct conv_region *region, struct conv_arena *arena)
{
	const struct conv_module *file = file_in(region);
	const struct conv_module *variant = conv_moved_variant(*files, file);
	if (region->moved)
		return variant || !file || count_files(*files) >= MOVED_FILES_MAX ||
		       push(files, region->moved, arena);
	/* A library that is loaded anew has nothing to do with what ran where it used to be. */
	bool is_loaded_anew = variant && conv_space_conflicts(space, region);
	return !is_loaded_anew || continues_copy(space, region, variant) ||
	       forget(files, variant, arena);
}
