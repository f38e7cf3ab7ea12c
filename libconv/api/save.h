/* Saves bytes as a file, whole or not at all. */
#ifndef CONV_API_SAVE_H
#define CONV_API_SAVE_H

#include "base/buffer.h"

/* Follows a link and keeps the mode of an earlier file. A pipe or device is written directly. */
struct conv_error *conv_save(const char *path, const struct conv_buffer *contents);

#endif
