/*
 * Times commands against each other. Each round runs them all once, in an order drawn by lot, so
 * that whatever else the machine does favours none of them.
 */
#ifndef CMD_COMPARE_TIMING_H
#define CMD_COMPARE_TIMING_H

#include "common/json.h"
#include "common/options.h"

enum {
	ROUNDS_MIN = 5,
	ROUNDS_MAX = 100000,
};

struct lap {
	double wall_seconds;
	double cpu_seconds;
};

/* Zero it and set the members above the gap. */
struct race {
	const char *const *commands;
	size_t count;
	uint64_t rounds; /* with 0, they follow from how long a first, untimed round takes */
	/* Comes before each run, and is not timed. May be NULL. */
	struct conv_error *(*prepare)(void *context, size_t contender);
	void *context;
	const char *const *remedies; /* for the failure of each command; it and they may be NULL */

	struct lap *laps; /* for each round, one for each command */
	double *scratch;  /* one for each round */
};

/* How much faster one command is than another. */
struct comparison {
	double percent;
	double least; /* the two bound it with 99% confidence */
	double most;
	bool is_different;
	bool is_by_cpu_time;
};

void race_deinit(struct race *race);

/* Replaces any earlier laps. Fails if a command does. */
struct conv_error *run_race(struct race *race);

struct lap median_lap(const struct race *race, size_t contender);
struct comparison compare_laps(const struct race *race, size_t contender, size_t baseline);

/* Appends such as "12.3% faster (10.8 to 13.8, by wall time)". */
void describe_comparison(struct comparison comparison, struct conv_buffer *text);
json_t *comparison_as_json(struct comparison comparison);

#endif
