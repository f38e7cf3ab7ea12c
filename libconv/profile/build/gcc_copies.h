/*
 * The copies of functions in a binary from gcc: originals, clones such as f.constprop.0, and parts
 * such as f.part.0. Each is known by its symbol, since gcc seeks a function by that, and writes no
 * linkage name for C++ functions that are local to a file.
 */
#ifndef CONV_PROFILE_BUILD_GCC_COPIES_H
#define CONV_PROFILE_BUILD_GCC_COPIES_H

#include "binary/debuginfo/source.h"
#include "profile/build/functions.h"
#include "profile/build/gcc_dialect.h"

struct conv_gcc_origin {
	const char *file; /* without its folder; empty if it is unknown, or was not asked for */
	const char *described_name;
};

/* Zero it and set the first five members. */
struct conv_gcc_copies {
	const struct conv_image *image;
	struct conv_code_map *code; /* only for finding calls */
	struct conv_debuginfo *debuginfo;
	struct conv_gcc_dialect dialect;
	bool tells_files_apart; /* then the functions of one name in two files are two copies */

	struct conv_strings names;
	struct conv_functions all; /* numbered like `names`; they list no ranges */
	CONV_VECTOR(struct conv_gcc_origin) origins; /* likewise */
	struct conv_strings paths;
	struct conv_path_finder finder;
	struct conv_table by_start;	 /* of a range, to a copy's number plus 1 */
	struct conv_table part_evidence; /* by the entry of a copy that has no symbol */
	struct conv_arena arena;
};

void conv_gcc_copies_deinit(struct conv_gcc_copies *copies);

/* Whether the copy is the rest of a function, split off so that its beginning can be inlined. */
bool conv_gcc_is_part(const char *copy);

/*
 * NULL if no symbol fits the range. Of aliases that the debug info does not name, the last in byte
 * order is taken: the body of a constructor is C2, and C1 only refers to it.
 */
const char *conv_gcc_symbol_of(const struct conv_image *image,
			       const struct conv_function_range *range);

struct conv_gcc_origin conv_gcc_origin_of(const struct conv_gcc_copies *copies, const char *copy);

/* Gives NULL outside any function. */
struct conv_error *conv_gcc_copy_at(struct conv_gcc_copies *copies, uint64_t link_addr,
				    const struct conv_function **ret);

/* Makes the inline stack of an address start with its copy, and drops what gcc will not see. */
struct conv_error *conv_gcc_adapt_frames(struct conv_gcc_copies *copies, uint64_t link_addr,
					 struct conv_frames *frames);

/*
 * Lists the branches that enter a copy. One that is to give no call target is marked external.
 * Call it before adapting any frames.
 */
struct conv_error *conv_gcc_find_calls(struct conv_gcc_copies *copies, const struct conv_flow *flow,
				       struct conv_calls *calls);

#endif
