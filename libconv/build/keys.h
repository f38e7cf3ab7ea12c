/* Names and discriminators, from the form in debug info to the form that clang looks up. */
#ifndef CONV_BUILD_KEYS_H
#define CONV_BUILD_KEYS_H

#include "base/util.h"

/* The length of a name without the suffixes of ThinLTO promotion and partial inlining. */
size_t conv_canonical_length(const char *name);

/* These two do not apply to flow-sensitive discriminators, which are used whole. */
uint32_t conv_base_discriminator(uint32_t encoded);

/* How many source iterations one pass through unrolled or vectorized code stands for. */
uint32_t conv_duplication_factor(uint32_t encoded);

#endif
