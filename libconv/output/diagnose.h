/* Whether a profile can be believed, judged by where the counts went. */
#ifndef CONV_OUTPUT_DIAGNOSE_H
#define CONV_OUTPUT_DIAGNOSE_H

#include "profile/build/build.h"

/* Why the binary is taken to be the one that was recorded. */
enum conv_identity {
	CONV_IDENTITY_GUESSED, /* by its name or path */
	CONV_IDENTITY_FORCED,  /* by --ignore-build-id */
	CONV_IDENTITY_PROVEN,  /* by its build id */
};

/* Fails if the profile is empty or mostly wrong, and warns of lesser flaws. */
struct conv_error *conv_diagnose(const char *binary, enum conv_identity identity,
				 const struct conv_profile *profile,
				 const struct conv_build_report *report,
				 const struct conv_log *log);

/* Only the part that asks whether the counts fit the code. */
struct conv_error *conv_diagnose_fit(const char *binary, enum conv_identity identity,
				     const struct conv_build_report *report,
				     const struct conv_log *log);

#endif
