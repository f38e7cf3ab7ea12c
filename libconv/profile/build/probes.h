/* Runs and calls to the counts of pseudo probes. */
#ifndef CONV_PROFILE_BUILD_PROBES_H
#define CONV_PROFILE_BUILD_PROBES_H

#include "binary/debuginfo/probes.h"
#include "profile/build/functions.h"

/* Finds the probes that a run passes, one after the other. */
struct conv_probe_walk {
	struct conv_code_map *code;
	const struct conv_probes *probes;
	size_t next;
	uint64_t end;
};

struct conv_probe_walk conv_probes_in(struct conv_code_map *code, const struct conv_probes *probes,
				      const struct conv_run *run);

/* Gives NULL after the last. */
struct conv_error *conv_probe_walk_next(struct conv_probe_walk *walk,
					const struct conv_probe **ret);

/*
 * The name of the function that a branch enters, or NULL. It is that of the function's probes,
 * which the parts of a coroutine share.
 */
struct conv_error *conv_probed_callee(struct conv_debuginfo *debuginfo,
				      const struct conv_probes *probes, uint64_t link_addr,
				      const char **ret);

/* The flow's runs are disjoint. */
struct conv_error *conv_count_probes(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				     const struct conv_probes *probes, const struct conv_flow *flow,
				     struct conv_profile *profile);

#endif
