/* A recording as every verb reads it: samples in their processes, filtered. */
#ifndef CONV_COUNT_RECORDING_H
#define CONV_COUNT_RECORDING_H

#include "count/filter.h"
#include "process/replay.h"

struct conv_read_options {
	struct conv_trace_options trace;
	struct conv_filter filter;
	size_t thread_count; /* 0 for one per CPU */
};

/* A zeroed recording has not been read. */
struct conv_recording {
	struct conv_trace *trace;
	struct conv_tree tree;
	uint64_t samples_read;
	uint64_t samples_filtered;
};

void conv_recording_deinit(struct conv_recording *recording);

/*
 * Gives the sink the samples that pass the filter. It may look at the recording meanwhile.
 * Takes over `*stream`, as conv_trace_create does.
 */
struct conv_error *conv_recording_read(struct conv_recording *recording,
				       struct conv_stream **stream,
				       const struct conv_read_options *options,
				       struct conv_sample_sink sink);

static inline const struct conv_trigger *
conv_recording_trigger(const struct conv_recording *recording, uint32_t trigger)
{
	return &conv_trace_info(recording->trace)->triggers.items[trigger];
}

/* Warns of what the recorder itself lost. */
void conv_recording_warn_of_losses(const struct conv_recording *recording,
				   const struct conv_log *log);

/* The error for samples in the module CONV_AMBIGUOUS_PATH. */
struct conv_error *conv_recording_ambiguity(const struct conv_recording *recording);

#endif
