/* Adds up what perf.data says was lost, counting nothing twice. */
#ifndef CONV_TRACE_PERF_LOSSES_H
#define CONV_TRACE_PERF_LOSSES_H

#include "trace/perf/attrs.h"
#include "trace/perf/records.h"

/* Two accounts of the records that found the buffer full. Zeroed at the start of a pass. */
struct conv_perf_overflows {
	uint64_t as_they_happened;
	uint64_t in_closing_totals;
};

/* Takes any record. Overruns its body if it tells of a loss and is too short. */
void conv_perf_losses_count(struct conv_perf_overflows *overflows,
			    const struct conv_perf_attrs *attrs, struct conv_perf_record *record,
			    struct conv_recorder_losses *losses);

/* What else the counts will lack, as far as it has been warned of. Zeroed at first. */
struct conv_perf_gaps {
	bool lacks_mappings;
	bool lacks_call_chains;
};

/* Takes any record, and warns once of each kind of gap. */
void conv_perf_gaps_warn(struct conv_perf_gaps *gaps, const struct conv_trace *trace,
			 const struct conv_perf_record *record);

#endif
