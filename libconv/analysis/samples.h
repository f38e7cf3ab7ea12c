/* The quality of the samples that `hwpgo check` was given, in whichever binaries they belong to. */
#ifndef CONV_ANALYSIS_SAMPLES_H
#define CONV_ANALYSIS_SAMPLES_H

#include "analysis/check/quality.h"
#include "session/session.h"

struct conv_sampled_binary {
	char *path;
	uint64_t samples_kept;
	struct conv_code_tally code;
	struct conv_balance balance;
	struct conv_thinness thinness;
};

/* Zeroed, it is empty. */
struct conv_sampled_binaries {
	CONV_VECTOR(struct conv_sampled_binary) binaries;
	struct conv_sample_sum sum;
	struct conv_quality quality;
};

void conv_sampled_binaries_deinit(struct conv_sampled_binaries *sampled);

bool conv_has_samples(const struct conv_sampled_binaries *sampled, const char *path);

/*
 * Takes the named binaries, and the recorded ones that have the rest of the profile's functions.
 * With neither a name nor a profile, takes the hottest recorded one. `given` is the outline of the
 * profile, if there is one. If the session needs no debug info, no profile is made of them.
 */
struct conv_error *conv_measure_samples(struct conv_session *session,
					const struct conv_outline *given,
					struct conv_sampled_binaries *sampled);

#endif
