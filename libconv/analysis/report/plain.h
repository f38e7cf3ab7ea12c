/* Context-sensitive profiles, made fit for adding up. */
#ifndef CONV_ANALYSIS_REPORT_PLAIN_H
#define CONV_ANALYSIS_REPORT_PLAIN_H

#include "profile/profile.h"

/*
 * Adds each calling context to its function. Inlinees that are CONV_COPIED_INTO_BASE stay, but no
 * longer count in their callers' totals, so whoever skips them meets every count once.
 */
struct conv_error *conv_profile_make_plain(struct conv_profile *profile);

#endif
