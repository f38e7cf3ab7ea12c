/* Whether a path in a recording names a binary, by the rules of the binary's system. */
#ifndef CONV_BINARY_MODULE_NAME_H
#define CONV_BINARY_MODULE_NAME_H

#include "base/names.h"
#include "binary/image/image.h"

bool conv_paths_are_equal(enum conv_image_kind kind, const char *a, const char *b);

/* Compares only the last components. A kernel is called whatever perf calls it. */
bool conv_file_names_are_equal(enum conv_image_kind kind, const char *recorded_path,
			       const char *path);

/* The last component of a recorded path, which may be a Windows one. Points into `path`. */
const char *conv_recorded_file_name(const char *path);

#endif
