/* The quality of the samples that `hwpgo check` was given, in whichever binaries they belong to. */
#ifndef CMD_CHECK_SAMPLES_H
#define CMD_CHECK_SAMPLES_H

#include "check/inputs.h"
#include "check/quality.h"

struct sampled_binary {
	char *path;
	uint64_t samples_kept;
	struct conv_code_tally code;
	struct conv_balance balance;
};

/* Zeroed, it is empty. */
struct sampled_binaries {
	CONV_VECTOR(struct sampled_binary) binaries;
	struct conv_sample_sum sum;
	struct conv_quality quality;
};

void sampled_binaries_deinit(struct sampled_binaries *sampled);

bool has_samples(const struct sampled_binaries *sampled, const char *path);

/*
 * Takes the named binaries, and the recorded ones that have the rest of the profile's functions.
 * With neither a name nor a profile, takes the hottest recorded one.
 */
struct conv_error *measure_samples(const struct check_request *request,
				   const struct check_inputs *inputs,
				   struct sampled_binaries *sampled);

#endif
