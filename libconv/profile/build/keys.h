/* Names and discriminators, from the form in debug info to the form that clang looks up. */
#ifndef CONV_PROFILE_BUILD_KEYS_H
#define CONV_PROFILE_BUILD_KEYS_H

#include "binary/debuginfo/debuginfo.h"
#include "profile/profile.h"

/* The length of a name without the suffixes of ThinLTO promotion and partial inlining. */
size_t conv_canonical_length(const char *name);

/* These two do not apply to flow-sensitive discriminators, which are used whole. */
uint32_t conv_base_discriminator(uint32_t encoded);

/* How many source iterations one pass through unrolled or vectorized code stands for. */
uint32_t conv_duplication_factor(uint32_t encoded);

/* With probes, the discriminator of a call holds the index of its probe. */
uint32_t conv_probe_index(uint32_t encoded);

struct conv_location conv_frame_location(const struct conv_frame *frame,
					 bool keeps_whole_discriminator);

/*
 * Adds a call target under the callee's canonical name, and its line with a count of 0 if need be.
 */
struct conv_error *conv_add_call_to(struct conv_profile *profile, struct conv_profile_node *caller,
				    struct conv_location location, const char *callee,
				    uint64_t count);

#endif
