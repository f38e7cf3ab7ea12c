/* The frame of a perf.data file: header, event attribute and feature sections. */
#ifndef TRACER_PERF_FILE_H
#define TRACER_PERF_FILE_H

#include "buffer.h"
#include "options.h"

/* Writes `options->output` around the records and the entries of the build id feature. */
void perf_file_write(const struct options *options, const struct buffer *records,
		     const struct buffer *build_ids);

#endif
