/* A program that needs no library and no system, built with calls/machine.c for other targets. */
#ifndef PORTABLE_H
#define PORTABLE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "../calls/calls.h"

/* `outside` is in another module. */
unsigned portable_run(int (*outside)(int));

/* Each build has one of the files that define this. */
unsigned portable_extra(const unsigned *values, size_t count);

#ifdef __cplusplus
}
#endif

#endif
