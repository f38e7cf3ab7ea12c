/* What the kernel says of this machine's performance counters. */
#ifndef CONV_RECORD_HARDWARE_HOST_H
#define CONV_RECORD_HARDWARE_HOST_H

#include "base/util.h"

enum conv_processor {
	CONV_PROCESSOR_OTHER,
	CONV_PROCESSOR_INTEL,
	CONV_PROCESSOR_INTEL_HYBRID,
	CONV_PROCESSOR_AMD,
	CONV_PROCESSOR_AMD_BRS, /* Zen 3 */
	CONV_PROCESSOR_ARM,
};

struct conv_host {
	enum conv_processor processor;
	bool has_counters;
	bool has_branch_records;
	long max_precision; /* how many of perf's "p" modifiers work */
	long paranoia;	    /* kernel.perf_event_paranoid */
};

/* `root` is the folder that holds proc and sys. What cannot be read counts as absent. */
struct conv_host conv_host_read(const char *root);

#endif
