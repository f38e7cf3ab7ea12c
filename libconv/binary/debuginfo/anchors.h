/*
 * Where the pseudo probes of a function count from. Since clang 16 they name a symbol for that, by
 * its hash. If the symbol is gone or renamed, the debug info has to say which code was meant.
 */
#ifndef CONV_BINARY_DEBUGINFO_ANCHORS_H
#define CONV_BINARY_DEBUGINFO_ANCHORS_H

#include "base/table.h"
#include "binary/debuginfo/debuginfo.h"

/* A tree of probes in the section, for a function or a part of one. */
struct conv_probe_tree {
	uint64_t function_guid;
	uint64_t symbol_guid;
	size_t size; /* in bytes */
};

struct conv_probe_trees CONV_VECTOR_OF(struct conv_probe_tree);

/* The symbol that starts a wanted range. */
struct conv_anchor {
	uint64_t guid;
	uint64_t link_addr;
	bool is_from_clang_16; /* or later */
	bool is_taken;
};

/* Zeroed, it is empty. */
struct conv_anchors {
	CONV_VECTOR(struct conv_anchor) all; /* by GUID, then address */
	struct conv_table wanted_guids;	     /* of functions */
	bool lack_symbols;
};

void conv_anchors_deinit(struct conv_anchors *anchors);

/* Adds those that the symbol table gives. */
struct conv_error *conv_anchors_from_symbols(struct conv_anchors *anchors,
					     const struct conv_image *image,
					     const struct conv_functions *functions);

/* Adds the rest, if `lack_symbols` is set. `trees` lists the whole section, and is reordered. */
struct conv_error *conv_anchors_infer(struct conv_anchors *anchors, const struct conv_image *image,
				      const struct conv_functions *functions,
				      struct conv_probe_trees *trees);

/* The anchor for the next tree that names the symbol, or NULL. The caller marks it as taken. */
struct conv_anchor *conv_anchor_for(const struct conv_anchors *anchors, uint64_t symbol_guid);

#endif
