/* How much of what ran was seen too seldom to lay it out. docs/check.md explains the measure. */
#ifndef CONV_ANALYSIS_CHECK_THINNESS_H
#define CONV_ANALYSIS_CHECK_THINNESS_H

#include "output/emit.h"

/* In bytes of code, each taken as many times as it was seen. */
struct conv_thinness {
	double thin;
	double all; /* but for most of what hot loops would add */
};

/* Needs no debug info. `sightings` is how many of the binary's samples came from scouting. */
struct conv_error *conv_measure_thinness(const struct conv_binary_flow *binary, bool is_scaled,
					 uint64_t sightings, struct conv_thinness *ret);

/* Roughly how many times as long a recording has to be for its thin share to fall that far. */
double conv_length_for_thinness(double percent, double wanted);

#endif
