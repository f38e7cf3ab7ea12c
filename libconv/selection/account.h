/* Where every sample went. */
#ifndef CONV_SELECTION_ACCOUNT_H
#define CONV_SELECTION_ACCOUNT_H

#include "selection/selection.h"

enum conv_drop_reason {
	CONV_DROPPED_BY_FILTER,
	CONV_DROPPED_OTHER_EVENT,
	CONV_DROPPED_NO_BRANCHES,
	CONV_DROPPED_OTHER_BUILD,
	CONV_DROPPED_OTHER_MODULE,
	CONV_DROPPED_UNMAPPED,
	CONV_DROPPED_NO_CALL_STACK,
	CONV_DROPPED_IN_PROLOGUE,
	CONV_DROP_REASON_COUNT,
};

struct conv_module_share {
	const char *path;
	uint64_t samples;
};

/* A module that is the binary, or another build of it, under an event that is used. */
struct conv_matched_module {
	size_t index;
	enum conv_match match;
	struct conv_shift shift;
};

/* `kept` plus all of `dropped` is `read`. Its strings live as long as the counts and image. */
struct conv_emit_summary {
	bool is_filled;
	const char *binary;
	CONV_VECTOR(const char *) events; /* those used */
	enum conv_evidence evidence;

	uint64_t read;
	uint64_t kept;
	uint64_t dropped[CONV_DROP_REASON_COUNT];
	uint64_t processes;				     /* with any sample */
	uint64_t processes_kept;			     /* with a kept one */
	CONV_VECTOR(struct conv_module_share) other_modules; /* most samples first */
	CONV_VECTOR(struct conv_matched_module) modules;
	struct conv_build_report build;
};

/* Leaves it zeroed. */
void conv_emit_summary_deinit(struct conv_emit_summary *summary);

/* Fills a zeroed summary, all but its build report. Fails, once it has, if no sample is kept. */
struct conv_error *conv_account(const struct conv_selection *selection, const char *binary,
				struct conv_emit_summary *summary);

/* Where the samples of several binaries went, each counted once. Zeroed, it is that of none. */
struct conv_total {
	struct conv_selection by_branches;
	struct conv_selection by_address;
	uint64_t kept_by_address;
	uint64_t no_call_stack;
	uint64_t in_prologue;
};

void conv_total_deinit(struct conv_total *total);

struct conv_error *conv_total_add(struct conv_total *total, const struct conv_count_set *set,
				  const struct conv_emit_summary *summary);

/* Fills the numbers of samples in a zeroed summary. Something must have been added. */
struct conv_error *conv_total_account(const struct conv_total *total,
				      struct conv_emit_summary *summary);

/* A stable word, for programs. */
const char *conv_drop_reason_name(enum conv_drop_reason reason);

/* A few words that follow a number of samples. */
const char *conv_drop_reason_text(enum conv_drop_reason reason);

#endif
