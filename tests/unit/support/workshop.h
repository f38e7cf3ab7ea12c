/* A scratch folder in which tests compile small programs and run other tools on them. */
#ifndef WORKSHOP_H
#define WORKSHOP_H

#include "binary/image/image.h"

/* Group fixtures. In between, the folder is the working directory. */
int workshop_enter(void **state);
int workshop_leave(void **state);

void workshop_write(const char *path, const char *text);
void workshop_patch(const char *path, long file_offset, const void *bytes, size_t size);

/*
 * Runs words separated by spaces, without a shell, and fails the test unless that succeeds. Its
 * standard output is left in the file "output".
 */
CONV_PRINTF(1) void workshop_run(const char *format, ...);

struct conv_image *workshop_open(const char *path);

/* The link address of a symbol in code. */
uint64_t workshop_symbol(const struct conv_image *image, const char *name);

#endif
