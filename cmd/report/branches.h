/* Picks the evidence of mispredictions: an event that counts them, or else branch flags. */
#ifndef CMD_REPORT_BRANCHES_H
#define CMD_REPORT_BRANCHES_H

#include "report/findings.h"

/* Fills `findings->mispredicts`, or fails if the inputs know of none. */
struct conv_error *find_mispredicts(struct findings *findings);

#endif
