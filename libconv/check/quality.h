/* How good a guide the samples of some binaries are. */
#ifndef CONV_CHECK_QUALITY_H
#define CONV_CHECK_QUALITY_H

#include "collect/collect.h"
#include "emit/emit.h"

/* Shares are percentages. */
struct conv_quality {
	uint64_t samples_read;
	uint64_t samples_kept;
	enum conv_evidence evidence;
	double lost;	      /* by the recorder, or since they do not fit the code */
	double without_lines; /* of those that fit the code */
	bool has_agreement;
	double agreement; /* between the profiles of the halves */
};

/* The samples of any number of binaries, added up. Zeroed, it has none. */
struct conv_sample_sum {
	struct conv_profile profile;
	struct conv_profile halves[2];
	enum conv_evidence evidence;
	uint64_t samples_read;
	uint64_t samples_kept; /* a sample counts for each binary that it touches */
	/* Of ranges and addresses: */
	uint64_t counted;
	uint64_t misfits;
	uint64_t without_lines;
};

void conv_sample_sum_deinit(struct conv_sample_sum *sum);

/* Fills a zeroed sum for one binary. `halves` are used only if they hold all of `set`. */
struct conv_error *conv_sample_sum_measure(struct conv_sample_sum *sum,
					   const struct conv_count_set *set,
					   const struct conv_halves *halves,
					   const struct conv_image *image,
					   const struct conv_emit_options *options);

/* `name` is that of the part's binary, for messages. */
struct conv_error *conv_sample_sum_add(struct conv_sample_sum *sum,
				       const struct conv_sample_sum *part, const char *name);

struct conv_quality conv_quality_of(const struct conv_sample_sum *sum,
				    const struct conv_count_set *set,
				    const struct conv_halves *halves);

/* How many times as long a recording has to be, at least, for its halves to agree that well. */
double conv_length_for_agreement(double agreement, double wanted);

#endif
