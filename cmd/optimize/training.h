/* Records the training until there is enough of it, and finds the build's binaries in it. */
#ifndef CMD_OPTIMIZE_TRAINING_H
#define CMD_OPTIMIZE_TRAINING_H

#include <time.h>

#include "optimize/ledger.h"
#include "optimize/workshop.h"

/* A file that the build made and the training ran. */
struct trained_binary {
	const char *path;
	const char *described_by; /* itself, or the unstripped file of which it is a copy */
	uint64_t samples;
	struct stamp stamp; /* as the build, or the last swap, left it */
};

/* Zero it and set the members above the gap. */
struct training {
	const char *name; /* tells its files from those of another */
	const struct ledger *ledger;
	struct timespec build_began;
	struct timespec build_ended;
	double seconds_max;
	bool is_for_layout; /* then `binaries` are given, and need no debug info */

	uint64_t runs;
	double seconds;
	bool is_enough;
	struct words recordings;
	CONV_VECTOR(struct trained_binary) binaries;
	struct conv_strings paths;
	/* Of the binaries that cannot be used, the first of each kind, or NULL: */
	const char *made_by_training;
	const char *without_debug_info;
};

void training_deinit(struct training *training);

/* Fails if it finds no binary. */
struct conv_error *train(const struct workshop *workshop, struct training *training);

/* Adds --binary for each with at least that share of their samples, and then the recordings. */
void add_training_arguments(const struct training *training, double least_percent,
			    struct words *command);

#endif
