/* A binary may have pseudo probes in only some of its files. The others get no counts from them. */
#ifndef CONV_PROFILE_BUILD_PROBE_COVERAGE_H
#define CONV_PROFILE_BUILD_PROBE_COVERAGE_H

#include "binary/debuginfo/probes.h"
#include "profile/build/functions.h"

/*
 * Fails if most of the runs lie in code that LLVM compiled without probes, and warns of a notable
 * share. `probes` are those of `sampled`. Code of other compilers could use no profile.
 */
struct conv_error *conv_check_probe_coverage(const struct conv_image *image,
					     struct conv_debuginfo *debuginfo,
					     const struct conv_function_set *sampled,
					     const struct conv_probes *probes,
					     const struct conv_runs *runs,
					     const struct conv_log *log, double *percent);

#endif
