#include "trace/perf/slices.h"

bool conv_perf_slices_add(struct conv_perf_slices *slices, const struct conv_perf_records *records,
			  uint64_t records_before)
{
	slices->are_impossible |= records->unpacker || records->stream != records->trace->stream;
	if (slices->are_impossible)
		return true;
	if (slices->all.count == 0 ||
	    records->offset - conv_vector_last(&slices->all)->start >= CONV_PERF_SLICE_SIZE) {
		struct conv_perf_slice slice = { .start = records->offset,
						 .records_before = records_before };
		if (!conv_vector_push(&slices->all, slice))
			return false;
	}
	conv_vector_last(&slices->all)->end = records->stream->offset;
	return true;
}
