/* The profiles of a run of `optimize`, and what it leaves in its output folder. */
#ifndef CMD_OPTIMIZE_RESULTS_H
#define CMD_OPTIMIZE_RESULTS_H

#include "optimize/layout.h"

/* In the output folder: clang and rustc read the first, and gcc the second. */
#define LLVM_PROFILE "profile.prof"
#define GCC_PROFILE "profile.afdo"

/* Which of them the build has a use for. */
struct profiles {
	bool has_llvm;
	bool has_gcc;
};

/* Makes them and the report in the work folder, and copies the binaries that they are of. */
struct conv_error *make_profiles(const struct workshop *workshop, const struct training *training,
				 struct profiles *profiles);

struct conv_error *deliver_profiles(const struct workshop *workshop, struct profiles profiles);

/* A command of the user's may have removed the output folder. */
struct conv_error *deliver_missing_profiles(const struct workshop *workshop, bool *was_missing);

/* Delivers the report, those binaries, and the lines for later builds. `bolt` may be NULL. */
struct conv_error *deliver_the_rest(const struct workshop *workshop,
				    const struct training *training, const struct bolt *bolt);

/* Lets the next run, in this folder, rebuild these files without a command for cleaning. */
struct conv_error *remember_products(const struct workshop *workshop, const struct ledger *ledger);
struct conv_error *outdate_remembered_products(const struct workshop *workshop);

#endif
