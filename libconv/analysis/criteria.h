/* What `hwpgo check` measures, and the limits that it applies. docs/check.md says why these. */
#ifndef CONV_ANALYSIS_CRITERIA_H
#define CONV_ANALYSIS_CRITERIA_H

#include "base/error.h"
#include "base/util.h"

enum conv_criterion_id {
	CONV_CRITERION_SAMPLES,
	CONV_CRITERION_SUM,
	CONV_CRITERION_DEPTH,
	CONV_CRITERION_AGREEMENT,
	CONV_CRITERION_UNBALANCED,
	CONV_CRITERION_LOST,
	CONV_CRITERION_WITHOUT_LINES,
	CONV_CRITERION_STALE,
	CONV_CRITERION_LAYOUT,
	CONV_CRITERION_READABLE, /* last, as it has no option */
	CONV_CRITERION_COUNT,
};

struct conv_criterion {
	const char *name;    /* stable, for programs */
	const char *meaning; /* follows the value */
	const char *option;
	const char *help;
	double default_limit;
	bool is_minimum;
	bool is_percentage;
	enum conv_code code;
	const char *remedy; /* the usual one; that of a minimum is to record for longer */
};

/* A measured value, and the binary that it is of, or NULL if it is of them all. */
struct conv_finding {
	double value;
	const char *binary;
};

/*
 * A fault in one binary must not hide behind a hotter one. So if `faulty` is a larger share of the
 * binary's `own` than the finding says, and is more than a trifle of `all`, that share replaces it.
 */
void conv_consider_binary(struct conv_finding *finding, const char *binary, double faulty,
			  double own, double all);

extern const struct conv_criterion conv_criteria[CONV_CRITERION_COUNT];

#endif
