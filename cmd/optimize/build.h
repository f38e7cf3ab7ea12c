/* Runs the project's build, with hwpgo in front of its compilers. */
#ifndef CMD_OPTIMIZE_BUILD_H
#define CMD_OPTIMIZE_BUILD_H

#include "optimize/ledger.h"
#include "optimize/workshop.h"

/* Without either profile, the build is one to be recorded. */
struct build_settings {
	const char *llvm_profile;
	const char *gcc_profile;
	bool keeps_relocations;
};

/* Does nothing if there is no such command. */
struct conv_error *run_clean(const struct workshop *workshop);

/* Fills an empty ledger, even if the build fails. `name` tells its file from that of other builds.
 */
struct conv_error *run_wrapped_build(const struct workshop *workshop, const char *name,
				     struct build_settings settings, struct ledger *ledger);

struct conv_error *run_plain_build(const struct workshop *workshop);

#endif
