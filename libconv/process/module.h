/* The files, and other things, that a recording's processes have mapped. */
#ifndef CONV_PROCESS_MODULE_H
#define CONV_PROCESS_MODULE_H

#include "base/build_id.h"
#include "base/error.h"
#include "base/mapped_code.h"
#include "base/names.h"
#include "base/offset_kind.h"
#include "base/strings.h"
#include "trace/event.h"

/* So many files that differ only in a number, or mappings of one file, are generated code. */
enum {
	CONV_FLOOD_SIZE = 20000
};

struct conv_module {
	uint32_t index; /* in `all` */
	bool is_anonymous;
	bool is_transient; /* a memfd, or a file that was deleted before it was mapped */
	enum conv_offset_kind offset_kind;
	const char *path;
	struct conv_build_id build_id; /* from its mappings; see conv_module_build */
	struct conv_mapped_code code;
	/* In the variant of a file that stands for processes which moved some of it; else NULL. */
	const struct conv_module *unmoved;
};

/* What the recording's list of build ids says about a path. */
struct conv_listed_build {
	struct conv_build_id build_id;
	bool is_mixed; /* the file was replaced while recording */
};

/* A zeroed set is empty. */
struct conv_modules {
	CONV_VECTOR(struct conv_module *) all;
	struct conv_strings keys; /* path, build id and variant; numbered like `all` */
	CONV_VECTOR(struct conv_listed_build) listed_builds;
	struct conv_strings listed_paths; /* numbered like `listed_builds` */
	struct conv_table family_sizes;	  /* of paths that differ only in their digits */
	bool has_build_ids;
	struct conv_arena arena;
};

void conv_modules_deinit(struct conv_modules *modules);

/* Finds or adds a module, which lives as long as the set. `build_id` may be NULL. */
struct conv_error *conv_modules_add(struct conv_modules *modules, const char *path,
				    const struct conv_build_id *build_id,
				    const struct conv_module **ret);

/* The same for an executable mapping, which it notes. Each library in an archive is a module. */
struct conv_error *conv_modules_add_mapped(struct conv_modules *modules, const struct conv_map *map,
					   const struct conv_module **ret);

/* The variant of a file for processes in which other memory took the place of these offsets. */
struct conv_error *conv_modules_add_moved(struct conv_modules *modules,
					  const struct conv_module *file, struct conv_extent moved,
					  const struct conv_module **ret);

/* Anonymous memory that may hold all the code of a program whose own mapping was not recorded. */
struct conv_error *conv_modules_add_nameless(struct conv_modules *modules, uint64_t runtime_addr,
					     uint64_t size, const struct conv_module **ret);

struct conv_error *conv_modules_list_build(struct conv_modules *modules, const char *path,
					   const struct conv_build_id *build_id);

/* The build id listed for a path. Its size is 0 if there is none. */
struct conv_listed_build conv_modules_listed_build(const struct conv_modules *modules,
						   const char *path);

/* A module's own build id, else the one listed for its path. Its size is 0 if neither is known. */
struct conv_listed_build conv_module_build(const struct conv_modules *modules,
					   const struct conv_module *module);

struct conv_mapped_code conv_module_code(const struct conv_module *module);

static inline bool conv_module_has_file(const struct conv_module *module)
{
	return !module->is_anonymous && strcmp(module->path, "[vdso]") != 0;
}

static inline bool conv_module_is_kernel(const struct conv_module *module)
{
	return conv_starts_with(module->path, CONV_KERNEL_PATH);
}

#endif
