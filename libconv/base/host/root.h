/* Paths in a copy of another system's files. */
#ifndef CONV_BASE_HOST_ROOT_H
#define CONV_BASE_HOST_ROOT_H

#include <limits.h>

#include "base/util.h"

/*
 * Follows `path` as that system would: an absolute link starts again at `root`, and ".." stops
 * there. False if it leads nowhere.
 */
bool conv_resolve_in_root(const char *root, const char *path, char ret[PATH_MAX]);

#endif
