/* Picks the evidence of mispredictions: an event that counts them, or else branch flags. */
#ifndef CONV_ANALYSIS_BRANCHES_H
#define CONV_ANALYSIS_BRANCHES_H

#include "analysis/findings.h"

/* Fills `findings->mispredicts`, or fails if the inputs know of none. */
struct conv_error *conv_find_mispredicts(struct conv_findings *findings);

#endif
