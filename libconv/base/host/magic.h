/* Telling a binary from other files, without reading it. */
#ifndef CONV_BASE_HOST_MAGIC_H
#define CONV_BASE_HOST_MAGIC_H

#include <stdbool.h>

/* Whether the path is a regular file that starts as ELF or PE does. */
bool conv_file_is_binary(const char *path);

#endif
