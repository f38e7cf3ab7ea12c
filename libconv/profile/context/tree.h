/* The calling contexts of a profile, by function name and call site, while it is being made. */
#ifndef CONV_PROFILE_CONTEXT_TREE_H
#define CONV_PROFILE_CONTEXT_TREE_H

#include "profile/context/options.h"

struct conv_tree_node;
struct conv_tree_nodes CONV_VECTOR_OF(struct conv_tree_node *);

struct conv_tree_function {
	const char *name; /* the profile's copy */
	uint64_t guid;
	uint32_t number;	     /* in the tree's `functions` */
	struct conv_tree_node *base; /* its context without callers, or NULL */
};

/* The counts of one context. They may move from node to node. */
struct conv_tree_samples {
	struct conv_profile_node counts; /* without name, call site and inlinees */
	struct conv_tree_node *node;
	bool is_inlined; /* by the pre-inliner */
	bool is_merged;	 /* added to other samples, and so used up */
};

struct conv_tree_node {
	struct conv_tree_function *function;
	struct conv_location call_site; /* in the caller */
	struct conv_tree_node *caller;	/* NULL at the top */
	/* By conv_tree_key. Ties in the pre-inliner follow that order, as in llvm-profgen. */
	struct conv_tree_nodes callees;
	struct conv_tree_samples *samples; /* or NULL */
	uint32_t number;		   /* from 0, in the order made */
};

/* A call: where in which function. */
struct conv_tree_frame {
	struct conv_tree_function *function;
	struct conv_location call_site;
};

/* Calls, outermost first, by their numbers in the tree's `frames`. */
struct conv_tree_path CONV_VECTOR_OF(uint32_t);

/* Zero it and set the first member. Calls that give a pointer or bool fail only for memory. */
struct conv_context_tree {
	struct conv_profile *profile; /* keeps the names */
	CONV_VECTOR(struct conv_tree_function *) functions;
	struct conv_table function_by_name;
	CONV_VECTOR(struct conv_tree_frame) frames;
	struct conv_strings frame_keys; /* numbered like `frames` */
	struct conv_tree_nodes nodes;	/* all that were ever made */
	CONV_VECTOR(struct conv_tree_samples *) samples;
	struct conv_arena arena;
};

void conv_context_tree_deinit(struct conv_context_tree *tree);

struct conv_tree_function *conv_tree_function(struct conv_context_tree *tree, const char *name,
					      size_t length);

bool conv_tree_path_append(struct conv_context_tree *tree, struct conv_tree_path *path,
			   struct conv_tree_frame frame);
bool conv_tree_path_extend(struct conv_tree_path *path, const struct conv_tree_path *more);

uint64_t conv_tree_key(const struct conv_tree_function *function, struct conv_location call_site);

/* The index of the caller's first callee whose key is at least `key`. */
size_t conv_tree_callee_from(const struct conv_tree_node *caller, uint64_t key);

/* With a NULL caller, these three are about the top, where call sites are ignored. */
struct conv_tree_node *conv_tree_find(const struct conv_tree_node *caller,
				      struct conv_location call_site,
				      const struct conv_tree_function *function);
struct conv_tree_node *conv_tree_enter(struct conv_context_tree *tree,
				       struct conv_tree_node *caller,
				       struct conv_location call_site,
				       struct conv_tree_function *function);
bool conv_tree_attach(struct conv_tree_node *caller, struct conv_tree_node *node);

/* Takes a node from its caller. It does nothing if the node is no longer there. */
void conv_tree_detach(struct conv_tree_node *node);

/* The node of `function` below these calls, once they are shortened as the options say. */
struct conv_tree_node *conv_tree_enter_path(struct conv_context_tree *tree,
					    struct conv_tree_path *path,
					    struct conv_tree_function *function,
					    const struct conv_context_options *options);

/* Each fills an empty vector: with the top nodes by key, or with all nodes, level by level. */
bool conv_tree_tops(const struct conv_context_tree *tree, struct conv_tree_nodes *tops);
bool conv_tree_by_level(const struct conv_context_tree *tree, struct conv_tree_nodes *nodes);

/* The node's counts, which are added if it has none. `node` may be NULL, for lack of memory. */
struct conv_profile_node *conv_tree_counts(struct conv_context_tree *tree,
					   struct conv_tree_node *node);

/* Counts calls of a node, which has a caller, on the caller's line and as its target. */
struct conv_error *conv_tree_count_call(struct conv_context_tree *tree,
					const struct conv_tree_node *callee, uint64_t count);

/* How often the context was entered: its head count, or else a guess. */
uint64_t conv_tree_entry_count(const struct conv_tree_samples *samples);

/* The larger of that and the count of the call in its caller. Both nodes have samples. */
uint64_t conv_tree_call_count(const struct conv_tree_node *callee);

#endif
