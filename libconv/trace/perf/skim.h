/*
 * Passes over long runs of samples on several threads, in the pass that needs only the other
 * records. On one thread that pass took a third of a conversion's time.
 */
#ifndef CONV_TRACE_PERF_SKIM_H
#define CONV_TRACE_PERF_SKIM_H

#include "base/buffer.h"
#include "trace/perf/slices.h"

/* A zeroed skimmer is ready. */
struct conv_perf_skimmer {
	uint64_t resume_at; /* the offset before which no attempt is made */
	/* The records between the samples, each after its offset and its position. */
	struct conv_buffer kept;
	size_t kept_read;
	uint64_t last_position; /* of all that were passed over; 0 once the kept ones are read */
};

/* Call it after a sample, whose position is given. It adds the samples that follow to `slices`. */
struct conv_error *conv_perf_skim(struct conv_perf_skimmer *skimmer,
				  const struct conv_perf_records *records,
				  const struct conv_perf_attrs *attrs,
				  struct conv_perf_slices *slices, uint64_t position);

/*
 * Gives the next record that was kept, and its position. False if none is left, and then
 * `position` is that of the last record before the stream's next one.
 */
bool conv_perf_skimmer_next(struct conv_perf_skimmer *skimmer, struct conv_perf_records *records,
			    struct conv_perf_record *record, uint64_t *position);

#endif
