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
	struct conv_build_report build;
};

/* Leaves it zeroed. */
void conv_emit_summary_deinit(struct conv_emit_summary *summary);

/* Fills a zeroed summary, all but its build report. Fails, once it has, if no sample is kept. */
struct conv_error *conv_account(const struct conv_selection *selection, const char *binary,
				struct conv_emit_summary *summary);

/* A stable word, for programs. */
const char *conv_drop_reason_name(enum conv_drop_reason reason);

/* A few words that follow a number of samples. */
const char *conv_drop_reason_text(enum conv_drop_reason reason);

#endif
