#include "common/counting.h"

struct conv_error *count_recordings(const struct text_list *inputs,
				    const struct conv_collect_options *options,
				    struct conv_count_set *counts)
{
	conv_vector_for_each(input, inputs)
		CONV_TRY(conv_collect(*input, options, counts));
	if (counts->samples_read > 0)
		return NULL;

	const char *first =
		strcmp(inputs->items[0], "-") == 0 ? "standard input" : inputs->items[0];
	const char *others = inputs->count > 1 ? " and the other recordings" : "";
	if (counts->aux_bytes > 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s%s: no samples, only AUX data (Intel PT, Arm SPE or CoreSight); "
			"turn it into samples with `perf inject --itrace`, or record with "
			"`perf record -b`",
			first, others);
	return conv_error_create(
		CONV_NO_SAMPLES,
		"%s%s: no samples were recorded; record a longer run, or with a shorter "
		"period",
		first, others);
}
