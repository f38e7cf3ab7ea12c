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
