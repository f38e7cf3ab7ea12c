/* How many bytes of code a function took, on its own and in each place where it was inlined. */
#ifndef CONV_PROFILE_CONTEXT_SIZES_H
#define CONV_PROFILE_CONTEXT_SIZES_H

#include "profile/context/tree.h"

/* Zero it and set `reversed.profile`. */
struct conv_context_sizes {
	/* A function is at the top, and the callers that it was inlined in are below. */
	struct conv_context_tree reversed;
	struct conv_table by_node; /* the size plus one */
	/* The top entry with the least GUID, which llvm-profgen takes for an unknown function. */
	const struct conv_tree_node *stand_in;
};

void conv_context_sizes_deinit(struct conv_context_sizes *sizes);

/*
 * The entry of a function, or with `inlinee` that of its copy in one more caller. NULL if out of
 * memory.
 */
struct conv_tree_node *conv_sizes_enter(struct conv_context_sizes *sizes,
					struct conv_tree_node *inlinee, const char *name,
					size_t name_length, struct conv_location call_site);

/* Even 0 bytes make a size known. False if out of memory. */
bool conv_sizes_add(struct conv_context_sizes *sizes, const struct conv_tree_node *entry,
		    uint64_t bytes);

/* That of the copy whose callers agree furthest with the context's, or else of some other copy. */
uint64_t conv_context_size(const struct conv_context_sizes *sizes,
			   const struct conv_tree_node *context);

#endif
