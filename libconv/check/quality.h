/* How good a guide the samples of one binary are. */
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

/* Also fills an empty profile, as conv_emit does. `halves` are used only if they hold all of `set`.
 */
struct conv_error *conv_measure_quality(const struct conv_count_set *set,
					const struct conv_halves *halves,
					const struct conv_image *image,
					const struct conv_emit_options *options,
					struct conv_profile *profile, struct conv_quality *quality);

/* How many times as long a recording has to be, at least, for its halves to agree that well. */
double conv_length_for_agreement(double agreement, double wanted);

#endif
