/* What `hwpgo check` measures, and the limits that it applies. docs/check.md says why these. */
#ifndef CMD_CHECK_CRITERIA_H
#define CMD_CHECK_CRITERIA_H

#include "base/error.h"
#include "base/util.h"

enum criterion_id {
	CRITERION_SAMPLES,
	CRITERION_SUM,
	CRITERION_DEPTH,
	CRITERION_AGREEMENT,
	CRITERION_UNBALANCED,
	CRITERION_LOST,
	CRITERION_WITHOUT_LINES,
	CRITERION_STALE,
	CRITERION_READABLE, /* last, as it has no option */
	CRITERION_COUNT,
};

struct criterion {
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
struct finding {
	double value;
	const char *binary;
};

/*
 * A fault in one binary must not hide behind a hotter one. So if `faulty` is a larger share of the
 * binary's `own` than the finding says, and is more than a trifle of `all`, that share replaces it.
 */
void consider_binary(struct finding *finding, const char *binary, double faulty, double own,
		     double all);

extern const struct criterion criteria[CRITERION_COUNT];

#endif
