/* The quality of the samples that `hwpgo check` was given, in whichever binary they belong to. */
#ifndef CMD_CHECK_SAMPLES_H
#define CMD_CHECK_SAMPLES_H

#include "check/inputs.h"
#include "check/quality.h"

/* Zeroed, it is empty. */
struct sampled_binary {
	char *path; /* NULL until it is measured */
	struct conv_profile profile;
	struct conv_quality quality;
};

void sampled_binary_deinit(struct sampled_binary *sampled);

/*
 * Takes the named binary. If there is none, or if it is a later build that a profile is to be
 * checked against, takes the recorded one.
 */
struct conv_error *measure_samples(const struct check_request *request,
				   const struct check_inputs *inputs,
				   struct sampled_binary *sampled);

#endif
