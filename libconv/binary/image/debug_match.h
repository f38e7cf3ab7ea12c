/* Whether a debug file describes a binary. */
#ifndef CONV_BINARY_IMAGE_DEBUG_MATCH_H
#define CONV_BINARY_IMAGE_DEBUG_MATCH_H

#include "binary/image/image.h"

/* What .gnu_debuglink says. */
struct conv_debug_link {
	const char *name; /* NULL if the binary has no link */
	uint32_t checksum;
};

struct conv_debug_link conv_image_debug_link(const struct conv_image *binary);

/* Returns why the file does not fit. Warns if it is accepted on weak evidence. */
struct conv_error *conv_check_debug_file(const struct conv_image *binary,
					 const struct conv_image *debug,
					 const struct conv_log *log);

#endif
