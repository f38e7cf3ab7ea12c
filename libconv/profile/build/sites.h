/* The inline stacks of instructions, in the terms of a context tree, each looked up once. */
#ifndef CONV_PROFILE_BUILD_SITES_H
#define CONV_PROFILE_BUILD_SITES_H

#include "binary/debuginfo/debuginfo.h"
#include "profile/context/tree.h"

/* A function, or one inlined copy of it. */
struct conv_inline_scope {
	struct conv_tree_path callers;
	struct conv_tree_function *function;
	/* Equal for scopes with the very same callers, whole discriminators included. */
	const char *callers_key;

	/* For the user: its node in the latest calling context that reached it. */
	struct conv_tree_node *node;
	size_t node_stamp;
};

struct conv_site {
	struct conv_inline_scope *scope; /* NULL without debug info */
	struct conv_location location;
	uint32_t duplication_factor;
};

/* Zero it and set the first two members. */
struct conv_sites {
	struct conv_debuginfo *debuginfo;
	struct conv_context_tree *tree;

	CONV_VECTOR(struct conv_site) all;
	struct conv_table by_link_addr;
	CONV_VECTOR(struct conv_inline_scope *) scopes;
	struct conv_strings scope_keys; /* numbered like `scopes` */
	struct conv_strings callers_keys;
	struct conv_frames frames;
	CONV_VECTOR(uint32_t) key;
	struct conv_arena arena;
};

void conv_sites_deinit(struct conv_sites *sites);

struct conv_error *conv_site_at(struct conv_sites *sites, uint64_t link_addr,
				struct conv_site *ret);

#endif
