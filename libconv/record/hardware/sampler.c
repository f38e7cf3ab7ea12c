/* Sampling with the processor's branch records. */
#include "record/sampler.h"

static struct conv_error *probe(const struct conv_record_options *options,
				struct conv_record_report *report)
{
	(void)options;
	(void)report;
	return conv_error_create(CONV_UNSUPPORTED, "branch-record hardware is not supported");
}

const struct conv_sampler conv_hardware_sampler = { .probe = probe };
