/* What differs between the releases of gcc, in the debug info they write and the keys they seek. */
#ifndef CONV_PROFILE_BUILD_GCC_DIALECT_H
#define CONV_PROFILE_BUILD_GCC_DIALECT_H

#include "profile/build/flow.h"

enum conv_gcc_discriminators {
	CONV_GCC_IGNORES_DISCRIMINATORS, /* up to 12: a line has one count */
	CONV_GCC_PLAIN_DISCRIMINATORS,
	CONV_GCC_LAYERED_DISCRIMINATORS, /* from 16: base, multiplicity and number of the copy */
};

struct conv_gcc_dialect {
	uint32_t gcov_version;
	enum conv_gcc_discriminators discriminators;
	uint32_t version_read; /* by the gcc that made the code, or 0 if none did */
};

/* Goes by the compiler of most of the sampled code, and by the version in `options`, if any. */
struct conv_error *conv_gcc_choose_dialect(const struct conv_image *image,
					   struct conv_debuginfo *debuginfo,
					   const struct conv_runs *runs,
					   const struct conv_build_options *options,
					   struct conv_gcc_dialect *ret);

/* Changes, in place, the name that an inlined function has in the debug info to the one sought. */
void conv_gcc_rename_inlinee(struct conv_gcc_dialect dialect, char *name);

/* Turns the name for all variants of a constructor or destructor into that of its body. */
void conv_gcc_name_body(char *name);

/* From a location with the discriminator of the debug info to the one that gcc looks up. */
struct conv_location conv_gcc_location(struct conv_gcc_dialect dialect, struct conv_location raw);

/* How many source iterations one pass through unrolled or vectorized code stands for. */
uint32_t conv_gcc_multiplicity(struct conv_gcc_dialect dialect, struct conv_location raw);

#endif
