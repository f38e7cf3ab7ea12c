/* Sampled addresses to the instructions that they hit. */
#ifndef CONV_PROFILE_BUILD_HITS_H
#define CONV_PROFILE_BUILD_HITS_H

#include "profile/build/flow.h"

/*
 * Fills `hits` with one run for each instruction that was hit, by rising address, and accounts for
 * the other samples in `report`.
 */
struct conv_error *conv_place_hits(struct conv_code_map *code, const struct conv_counts *counts,
				   enum conv_evidence evidence, struct conv_runs *hits,
				   struct conv_build_report *report);

#endif
