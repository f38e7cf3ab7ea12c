/* Where the files of the kernel are. A recording does not give them by path. */
#ifndef CONV_BINARY_IMAGE_LOCATE_KERNEL_H
#define CONV_BINARY_IMAGE_LOCATE_KERNEL_H

#include "binary/image/lookup.h"

/* Unless the lookup can verify a build id, it tries only "vmlinux" in the user's folders. */
void conv_lookup_kernel(struct conv_lookup *lookup, bool can_verify);

/* For "[name]", "name.ko" or "name.ko.xz". It does nothing for any other path. */
void conv_lookup_kernel_module(struct conv_lookup *lookup, const char *recorded_path);

#endif
