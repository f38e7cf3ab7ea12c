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
	const char *remedy; /* NULL if it is to record for longer */
};

extern const struct criterion criteria[CRITERION_COUNT];

#endif
