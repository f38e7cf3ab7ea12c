/* What a recording holds: its samples by event, by process and by module. */
#ifndef CONV_COUNT_OVERVIEW_H
#define CONV_COUNT_OVERVIEW_H

#include "count/recording.h"
#include "jit/account.h"

/* Fewer samples give no usable profile. docs/check.md says how the number was found. */
#define CONV_SAMPLES_MIN 200

struct conv_overview_event {
	const char *name;
	uint64_t period; /* 0 if unknown or not fixed */
	uint64_t samples;
	uint64_t samples_with_branches; /* of all taken branches, so fit for a profile */
	uint64_t samples_with_call_chains;
	uint64_t branch_entries; /* of any kind */
};

struct conv_overview_process {
	const struct conv_process *process;
	const char *name; /* its last; NULL if unknown */
	uint64_t samples;
	uint64_t family_samples; /* with those of its descendants */
};

struct conv_overview_module {
	const char *path;
	struct conv_build_id build_id; /* size 0 if unknown, or if the path had several */
	uint64_t samples;	       /* by their own address */
};

enum conv_usefulness {
	CONV_GOOD_FOR_NOTHING,
	CONV_GOOD_FOR_ADDRESS_PROFILE,
	CONV_GOOD_FOR_BRANCH_PROFILE,
};

/* Apart from the recording's own totals, it counts only samples that pass the filter. */
struct conv_overview {
	struct conv_recording recording;
	CONV_VECTOR(struct conv_overview_event) events;
	CONV_VECTOR(struct conv_overview_process) processes; /* indexed like the tree's */
	CONV_VECTOR(struct conv_overview_module) modules;    /* with samples, most first */
	struct conv_jit_account jit;
	uint64_t branch_entries;
	uint64_t first_time_ns; /* both 0 if samples have no times */
	uint64_t last_time_ns;
	enum conv_usefulness usefulness;
	const char *verdict; /* a sentence */
};

void conv_overview_deinit(struct conv_overview *overview);

/* Fills a zeroed overview. */
struct conv_error *conv_overview_take(struct conv_overview *overview, struct conv_stream **stream,
				      const struct conv_read_options *options,
				      const struct conv_jit_options *jit_options);

#endif
