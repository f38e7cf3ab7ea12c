/* What the fuzz targets share. Each target is a file in the folder above. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "base/error.h"
#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file in memory that holds just these bytes, until the next call. */
const char *fuzz_file(const uint8_t *bytes, size_t size);

/* Destroys the error, and aborts if it has no message. Returns whether there was none. */
bool fuzz_succeeded(struct conv_error *error);

/* Takes warnings, and reads their text so that the sanitizers see it. */
extern const struct conv_log fuzz_log;

#endif
