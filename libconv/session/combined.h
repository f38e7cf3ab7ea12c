/* One profile for several binaries. */
#ifndef CONV_SESSION_COMBINED_H
#define CONV_SESSION_COMBINED_H

#include "emit/emit.h"

/* Zeroed, it is empty. */
struct conv_combined_profile {
	struct conv_profile profile; /* whole once it is finished */
	uint64_t samples;
	/* Estimates from addresses have a unit of their own, and wait here. */
	struct conv_profile estimate;
	uint64_t estimate_samples;
	char *estimate_name; /* of one of their binaries, for messages */
};

void conv_combined_profile_deinit(struct conv_combined_profile *combined);

struct conv_error *conv_combined_profile_add(struct conv_combined_profile *combined,
					     const struct conv_profile *profile,
					     const struct conv_emit_summary *summary,
					     const char *name);

struct conv_error *conv_combined_profile_finish(struct conv_combined_profile *combined);

#endif
