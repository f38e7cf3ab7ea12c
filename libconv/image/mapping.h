/* A file that is read in place. */
#ifndef CONV_IMAGE_MAPPING_H
#define CONV_IMAGE_MAPPING_H

#include <sys/stat.h>

#include "base/error.h"
#include "base/util.h"

/*
 * In damaged DWARF, libdw reads a value or a string past the end of its section. So at least this
 * many zeros follow a mapping, and each section that is copied.
 */
enum {
	CONV_GUARD_SIZE = 32
};

/* `size` is above 0. Gives NULL and sets errno on failure. */
const uint8_t *conv_map_file(int descriptor, size_t size);
void conv_unmap_file(const uint8_t *bytes, size_t size);

/*
 * Fails if the file was written to since it had this status. A new file under the same name, as
 * linkers make one, does not affect a mapping.
 */
struct conv_error *conv_check_file_unchanged(const char *path, const struct stat *earlier);

#endif
