/* A SEP trace has no records of processes. This works them out from its modules. */
#ifndef CONV_TRACE_SEP_PROCESSES_H
#define CONV_TRACE_SEP_PROCESSES_H

#include "trace/sep/mappings.h"
#include "trace/sep/samples.h"

/* Fills an empty vector with the forks, names and mappings, in the order of their moments. */
struct conv_error *conv_sep_processes_describe(const struct conv_trace *trace,
					       const struct conv_sep_modules *modules,
					       const struct conv_sep_samples *samples,
					       struct conv_sep_changes *changes);

#endif
