/* What the fuzz targets for recordings share. */
#ifndef TESTS_FUZZ_RECORDINGS_H
#define TESTS_FUZZ_RECORDINGS_H

#include "input/stream.h"

/* A stream that gives the bytes in pieces and cannot go back. They must outlive it. */
struct conv_stream *fuzz_pipe(const void *bytes, size_t size);

/*
 * Reads a recording in every way that the verbs do: as a file and a pipe, to counts, an overview
 * and text. Aborts if samples go missing, or if the ways disagree on how many there are.
 */
void fuzz_recording(const uint8_t *bytes, size_t size);

#endif
