/* The profile: functions, their lines and call targets, and the functions inlined into them. */
#ifndef CONV_PROFILE_PROFILE_H
#define CONV_PROFILE_PROFILE_H

#include "base/error.h"
#include "base/strings.h"

/* Code that builds a profile keeps inlinees within this depth, so walking one may recurse. */
enum {
	CONV_INLINE_DEPTH_MAX = 1024
};

/* A place in a function, as the compiler looks it up. */
struct conv_location {
	uint32_t line_offset; /* from the function's declaration */
	uint32_t discriminator;
};

static inline int conv_compare_locations(struct conv_location a, struct conv_location b)
{
	if (a.line_offset != b.line_offset)
		return CONV_COMPARE(a.line_offset, b.line_offset);
	return CONV_COMPARE(a.discriminator, b.discriminator);
}

struct conv_call_target {
	const char *name;
	uint64_t count;
};

struct conv_call_targets CONV_VECTOR_OF(struct conv_call_target);

struct conv_profile_line {
	struct conv_location location;
	uint64_t count;
	struct conv_call_targets targets; /* by name */
};

struct conv_profile_nodes CONV_VECTOR_OF(struct conv_profile_node *);

/* What the pre-inliner notes about a context. */
enum {
	CONV_WAS_INLINED = 1,
	CONV_SHOULD_BE_INLINED = 2,
	CONV_COPIED_INTO_BASE = 4, /* its counts are also in the top-level function */
};

/* For gcc: the counts of a top-level function once more, apart for each file that defines one. */
struct conv_namesakes {
	const char *described_name; /* in the debug info, and so of inlined copies */
	struct conv_profile_nodes
		by_file; /* each is named after its file, and they are in that order */
};

/* A function, or one inlined copy of it. */
struct conv_profile_node {
	const char *name;
	struct conv_location call_site; /* of an inlinee, in its caller */
	uint64_t total;
	uint64_t head_count; /* of a top-level function */
	uint64_t first_run;  /* likewise, for gcc: 1 + the microseconds to its first sample, or 0 */
	uint64_t checksum;   /* of the control flow, in a probe-based profile */
	uint32_t attributes;
	bool has_counts_without_file;		     /* which `namesakes` then lacks */
	struct conv_namesakes *namesakes;	     /* as a rule NULL */
	CONV_VECTOR(struct conv_profile_line) lines; /* by location */
	struct conv_profile_nodes inlinees;	     /* by call site, then name */
};

/* A zeroed profile is empty. It owns its nodes and copies every name that it is given. */
struct conv_profile {
	struct conv_profile_nodes functions; /* in no particular order */
	struct conv_strings symbol_list;     /* functions of the binary, sampled or not */
	bool flow_sensitive;		     /* discriminators are whole flow-sensitive ones */
	bool probe_based;		     /* line offsets are the indexes of pseudo probes */
	bool context_sensitive; /* top-level names are calling contexts; see context.h */
	bool pre_inlined;	/* attributes say what to inline */
	bool partial;		/* code without samples is unknown rather than cold */
	bool hashed_names; /* each name is its MD5 hash, in decimal; the symbol list is plain */
	bool hashed_unique_names; /* some had a .__uniq. suffix before they were hashed */
	uint32_t gcov_version;	  /* of a profile with the keys of gcc, else 0; see gcov.h */
	const char *format_read;  /* the name of its file's format, if it comes from one */
	bool was_compressed;	  /* in that file's own way */

	struct conv_strings names;
	struct conv_table function_by_name; /* number in `names` to place in `functions` */
	struct conv_arena nodes;
};

void conv_profile_deinit(struct conv_profile *profile);

/* For a node that belongs to no profile. */
void conv_profile_node_deinit(struct conv_profile_node *node);

/*
 * These four find a thing or add it with zero counts, and return NULL if out of memory. Nodes live
 * as long as the profile; a line lives until its node gets another.
 */
struct conv_profile_node *conv_profile_function(struct conv_profile *profile, const char *name);
struct conv_profile_node *conv_profile_inlinee(struct conv_profile *profile,
					       struct conv_profile_node *caller,
					       struct conv_location call_site, const char *name);
struct conv_profile_node *conv_profile_namesake(struct conv_profile *profile,
						struct conv_profile_node *function,
						const char *described_name, const char *file);
struct conv_profile_line *conv_profile_line(struct conv_profile_node *node,
					    struct conv_location location);

/* These four only find, and return NULL if there is none. */
struct conv_profile_node *conv_profile_find_function(const struct conv_profile *profile,
						     const char *name);
struct conv_profile_node *conv_profile_find_inlinee(const struct conv_profile_node *caller,
						    struct conv_location call_site,
						    const char *name);
struct conv_profile_line *conv_profile_find_line(const struct conv_profile_node *node,
						 struct conv_location location);
struct conv_call_target *conv_profile_find_call_target(const struct conv_profile_line *line,
						       const char *name);

/* Keeps the earlier of two values of `first_run`. */
static inline void conv_node_note_run(struct conv_profile_node *node, uint64_t first_run)
{
	if (first_run != 0 && (node->first_run == 0 || first_run < node->first_run))
		node->first_run = first_run;
}

/* Adds to a line and to the node's total. NULL if out of memory. */
struct conv_profile_line *conv_node_count_line(struct conv_profile_node *node,
					       struct conv_location location, uint64_t count);

/*
 * Removes a call target, lowers its line by as much, and returns by how much. A line that is left
 * with 0 goes too. The total does not change.
 */
uint64_t conv_node_remove_call(struct conv_profile_node *node, struct conv_location location,
			       const char *callee);

struct conv_error *conv_profile_add_call_target(struct conv_profile *profile,
						struct conv_profile_line *line, const char *name,
						uint64_t count);

/* Removes the functions and inlinees whose name is `unwanted`. Callers' totals do not change. */
void conv_profile_remove_named(struct conv_profile *profile, bool (*unwanted)(const char *name));

typedef bool conv_function_test(const struct conv_profile_node *function, const void *context);

/* Removes top-level functions only. The others keep their order. */
void conv_profile_remove_functions(struct conv_profile *profile, conv_function_test *unwanted,
				   const void *context);

#endif
