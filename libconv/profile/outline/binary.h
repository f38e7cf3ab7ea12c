/* The outline of a binary, from its debug info and its direct calls. */
#ifndef CONV_PROFILE_OUTLINE_BINARY_H
#define CONV_PROFILE_OUTLINE_BINARY_H

#include "binary/debuginfo/probes.h"
#include "profile/outline/outline.h"

/*
 * Adds every function that has code in the binary, if only inlined. A unique name that
 * `plain_names` has only without its suffix is added without it; that outline may be NULL.
 */
struct conv_error *conv_outline_binary(struct conv_outline *outline, const struct conv_image *image,
				       const struct conv_outline *plain_names,
				       struct conv_debuginfo_options options);

/* The same for a profile of pseudo probes: a function's only mark is its checksum. */
struct conv_error *conv_outline_probes(struct conv_outline *outline, const struct conv_image *image,
				       const struct conv_outline *plain_names);

#endif
