/*
 * Loaders put hot code on huge pages by replacing its mapping with other memory that holds a copy.
 * The mappings cannot tell that from generated code where a library used to be, so such a process
 * counts in a variant of the file's module, and the binary's instructions decide later.
 */
#ifndef CONV_PROCESS_MOVED_CODE_H
#define CONV_PROCESS_MOVED_CODE_H

#include "process/space.h"

struct conv_regions CONV_VECTOR_OF(struct conv_region);

/* The files that a process has moved code of. Lists share their tails, and never change. */
struct conv_moved_file {
	const struct conv_module *variant;
	const struct conv_moved_file *next;
};

/*
 * Appends the memory that may hold a copy of some file's code once `region` is mapped, with its
 * `moved` set. `generated_regions` is how many anonymous mappings the process has made.
 */
struct conv_error *conv_find_copies(struct conv_modules *modules, const struct conv_space *space,
				    const struct conv_region *region, uint64_t generated_regions,
				    struct conv_regions *copies);

/* Call before `region` is mapped into `space`. False if out of memory. */
bool conv_moved_files_update(const struct conv_moved_file **files, const struct conv_space *space,
			     const struct conv_region *region, struct conv_arena *arena);

/* The variant in which the rest of a file counts, or NULL if none of it was moved. */
const struct conv_module *conv_moved_variant(const struct conv_moved_file *files,
					     const struct conv_module *file);

#endif
