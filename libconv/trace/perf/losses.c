#include "trace/perf/losses.h"

/*
 * Since 6.1 perf asks each event at the end how many records it lost, and writes the answer as if
 * the hardware had discarded them. Unlike the kernel's records, these have no time.
 */
static bool is_closing_total(const struct conv_perf_attrs *attrs, struct conv_cursor trailer)
{
	return attrs->counts_lost && conv_perf_trailer_time(attrs, trailer) == 0;
}

void conv_perf_losses_count(struct conv_perf_overflows *overflows,
			    const struct conv_perf_attrs *attrs, struct conv_perf_record *record,
			    struct conv_recorder_losses *losses)
{
	struct conv_cursor *body = &record->body;
	if (record->type == CONV_PERF_THROTTLE) {
		losses->throttles++;
	} else if (record->type == CONV_PERF_LOST) {
		conv_cursor_u64(body); /* the event's id */
		conv_accumulate(&overflows->as_they_happened, conv_cursor_u64(body));
	} else if (record->type == CONV_PERF_LOST_SAMPLES &&
		   !(record->misc & CONV_PERF_MISC_FILTERED_BY_BPF)) {
		uint64_t count = conv_cursor_u64(body);
		if (is_closing_total(attrs, *body))
			conv_accumulate(&overflows->in_closing_totals, count);
		else
			conv_accumulate(&losses->lost_samples, count);
	}
	/* The kernel tells of a loss with the next record that fits, so never of the last one. */
	losses->lost_records = CONV_MAX(overflows->as_they_happened, overflows->in_closing_totals);
}

void conv_perf_gaps_warn(struct conv_perf_gaps *gaps, const struct conv_trace *trace,
			 const struct conv_perf_record *record)
{
	bool is_map = record->type == CONV_PERF_MMAP || record->type == CONV_PERF_MMAP2;
	if (is_map && (record->misc & CONV_PERF_MISC_MAPS_TIMED_OUT) && !gaps->lacks_mappings) {
		gaps->lacks_mappings = true;
		conv_warn(trace->log, CONV_LOST_DATA,
			  "%s: perf ran out of time while listing the mappings of a process, so "
			  "samples may lie in none; record with a larger `--proc-map-timeout`",
			  trace->info.name);
	}
	if (record->type == CONV_PERF_CALLCHAIN_DEFERRED && !gaps->lacks_call_chains) {
		gaps->lacks_call_chains = true;
		conv_warn(trace->log, CONV_UNSUPPORTED,
			  "%s: its call chains are deferred, and are not read; for calling "
			  "contexts, record with `--call-graph fp`, without `defer`",
			  trace->info.name);
	}
}
