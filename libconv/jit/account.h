/* Samples in generated code: how many, in which processes, and under which names. */
#ifndef CONV_JIT_ACCOUNT_H
#define CONV_JIT_ACCOUNT_H

#include "jit/formats.h"
#include "process/tree.h"

struct conv_jit_paths {
	const char *const *items;
	size_t count;
};

struct conv_jit_options {
	struct conv_jit_paths files[CONV_JIT_FORMAT_COUNT];
	const char *folder; /* replaces /tmp and the recorded paths; or NULL */
};

struct conv_jit_source {
	const char *path; /* NULL if there is none */
	bool was_read;
	uint64_t regions;
	bool is_by_time;
};

struct conv_jit_function {
	const char *name;
	uint64_t samples;
};

struct conv_jit_share {
	uint64_t samples;
	uint64_t named_samples;
	uint64_t mappings; /* of generated code, made and not inherited */
	uint64_t regions;  /* in the files that were read, with those later replaced */
	CONV_VECTOR(struct conv_jit_function) functions; /* most samples first */
};

struct conv_jit_process {
	struct conv_jit_share share;
	struct conv_jit_source sources[CONV_JIT_FORMAT_COUNT];

	struct conv_jit_hits hits;	  /* awaiting a name: its own, then its descendants' too */
	struct conv_table hit_by_address; /* to index plus one, for hits without a time */
	bool may_have_dump;		  /* it or an ancestor has mapped one */
};

/* Set `options` in a zeroed account. */
struct conv_jit_account {
	struct conv_jit_options options;
	struct conv_jit_share total;
	CONV_VECTOR(struct conv_jit_process) processes; /* indexed like the tree's */
	struct conv_strings names;
	struct conv_arena paths;
};

void conv_jit_account_deinit(struct conv_jit_account *account);

/* Counts a sample whose address is in generated code. */
struct conv_error *conv_jit_account_add(struct conv_jit_account *account,
					const struct conv_tree *tree, const struct conv_view *view,
					const struct conv_event *event);

/* After the last sample: finds and reads the files. Only one that `options` names must open. */
struct conv_error *conv_jit_account_complete(struct conv_jit_account *account,
					     struct conv_tree *tree, const struct conv_log *log);

#endif
