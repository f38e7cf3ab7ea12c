/* The counts of recordings, and a binary, to a profile and an account of every sample. */
#ifndef CONV_EMIT_EMIT_H
#define CONV_EMIT_EMIT_H

#include "emit/selection.h"

struct conv_emit_options {
	struct conv_select_options select;
	struct conv_build_options build; /* but for its evidence and use of call stacks */
};

/* Asks for a profile that gcc can apply, which has neither probes nor calling contexts. */
void conv_aim_at_gcc(struct conv_select_options *select, struct conv_build_options *build);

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

void conv_emit_summary_deinit(struct conv_emit_summary *summary);

/* Fills a zeroed summary, all but its build report. Fails, once it has, if no sample is kept. */
struct conv_error *conv_account(const struct conv_selection *selection, const char *binary,
				struct conv_emit_summary *summary);

/* A stable word, for programs. */
const char *conv_drop_reason_name(enum conv_drop_reason reason);

/* A few words that follow a number of samples. */
const char *conv_drop_reason_text(enum conv_drop_reason reason);

/*
 * Fills an empty profile, or fails if it would stay empty. The
 * zeroed summary may be filled even then, to say where the samples went.
 */
struct conv_error *conv_emit(const struct conv_count_set *set, const struct conv_image *image,
			     const struct conv_emit_options *options, struct conv_profile *profile,
			     struct conv_emit_summary *summary);

struct conv_flow;

/* The same, stopping at the ranges and branches that fit the code. Needs no debug info. */
struct conv_error *conv_emit_flow(const struct conv_count_set *set, const struct conv_image *image,
				  const struct conv_select_options *options, struct conv_flow *flow,
				  struct conv_emit_summary *summary);

#endif
