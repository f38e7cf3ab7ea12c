/* How good a guide the samples of some binaries are. */
#ifndef CONV_ANALYSIS_CHECK_QUALITY_H
#define CONV_ANALYSIS_CHECK_QUALITY_H

#include "analysis/check/balance.h"
#include "analysis/check/thinness.h"
#include "count/count.h"
#include "output/emit.h"
#include "profile/outline/outline.h"

/* Why samples of the program are not in its profile. Those of other modules are not its own. */
enum conv_loss {
	CONV_LOST_BY_RECORDER,
	CONV_LOST_IN_OTHER_BUILD,
	CONV_LOST_IN_ANONYMOUS_CODE,
	CONV_LOST_UNMAPPED,
	CONV_LOST_AS_MISFITS,
	CONV_LOST_TO_PROFILE, /* the given one lacks their functions */
	CONV_LOSS_COUNT,
};

/* Shares are percentages. */
struct conv_quality {
	uint64_t samples_read;
	uint64_t samples_kept;
	uint64_t sightings; /* of those; they show that code ran, but not how often */
	enum conv_evidence evidence;
	double losses[CONV_LOSS_COUNT];
	double lost;	      /* their sum */
	double without_lines; /* of those that fit the code */
	bool has_agreement;
	double agreement; /* between the profiles of the halves */
};

/* Of ranges and addresses. */
struct conv_code_tally {
	uint64_t counted;
	uint64_t misfits;
	uint64_t without_lines;
	enum conv_producer_kind compiler; /* of the code without lines, in one binary's tally */
	enum conv_producer_kind main_compiler; /* of the code with lines, likewise */
};

/* The samples of any number of binaries, added up. Zeroed, it has none. */
struct conv_sample_sum {
	struct conv_profile profile;
	struct conv_profile halves[2];
	enum conv_evidence evidence;
	uint64_t samples_read;
	uint64_t samples_kept; /* a sample counts for each binary that it touches */
	uint64_t sightings;
	uint64_t processes;		   /* that ran the most widely used one */
	struct conv_sample_counts foreign; /* in other code that took the place of theirs */
	CONV_VECTOR(const char *) events;
	struct conv_strings binaries;
	struct conv_code_tally code;
	struct conv_balance balance;
	struct conv_thinness thinness;
};

void conv_sample_sum_deinit(struct conv_sample_sum *sum);

/* Fills a zeroed sum for one binary. `halves` are used only if they hold all of `set`. */
struct conv_error *conv_sample_sum_measure(struct conv_sample_sum *sum,
					   const struct conv_count_set *set,
					   const struct conv_halves *halves,
					   const struct conv_image *image,
					   const struct conv_emit_options *options);

/* The same without any profile, and so without debug info. */
struct conv_error *conv_sample_sum_measure_flow(struct conv_sample_sum *sum,
						const struct conv_count_set *set,
						const struct conv_image *image,
						const struct conv_emit_options *options);

/* `name` is that of the part's binary, as it is among the owners of modules. */
struct conv_error *conv_sample_sum_add(struct conv_sample_sum *sum,
				       const struct conv_sample_sum *part, const char *name);

/* `owners` tell the modules of the sum (owners.h). `given`, the profile's outline, may be NULL. */
struct conv_quality conv_quality_of(const struct conv_sample_sum *sum,
				    const struct conv_count_set *set,
				    const struct conv_halves *halves, const char *const *owners,
				    const struct conv_outline *given);

/* How many times as long a recording has to be, at least, for its halves to agree that well. */
double conv_length_for_agreement(double agreement, double wanted);

#endif
