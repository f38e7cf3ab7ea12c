/* Picks samples by process and time. */
#ifndef CONV_COUNT_FILTER_H
#define CONV_COUNT_FILTER_H

#include "process/tree.h"

struct conv_time_bound {
	bool is_set;
	bool is_relative; /* to the first sample */
	uint64_t time_ns;
};

/* A sample has to pass each part that is set. A zeroed filter passes all. */
struct conv_filter {
	const uint32_t *pids;
	size_t pid_count;
	bool excludes_descendants;
	const char *const *names; /* of the process when the sample was taken */
	size_t name_count;
	struct conv_time_bound start; /* both are inclusive */
	struct conv_time_bound end;
};

/* One filter at work on one recording. Zero it and set the first two members. */
struct conv_filter_run {
	const struct conv_filter *filter;
	const char *recording;		 /* for messages */
	CONV_VECTOR(bool) passes_by_pid; /* by the process's index */
	uint64_t first_time_ns;
	bool used_thread_names; /* since those of some processes are unknown */
};

void conv_filter_run_deinit(struct conv_filter_run *run);

static inline bool conv_filter_is_set(const struct conv_filter *filter)
{
	return filter->pid_count > 0 || filter->name_count > 0 || filter->start.is_set ||
	       filter->end.is_set;
}

/* Whether samples must be offered in the order of time. */
static inline bool conv_filter_needs_order(const struct conv_filter *filter)
{
	return filter->start.is_relative || filter->end.is_relative;
}

/* Fails if the sample lacks what the filter asks about. */
struct conv_error *conv_filter_test(struct conv_filter_run *run, const struct conv_tree *tree,
				    const struct conv_event *event, const struct conv_view *view,
				    bool *passes);

#endif
