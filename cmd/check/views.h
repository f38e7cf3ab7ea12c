/* The assessment of `hwpgo check`, on standard output. */
#ifndef CMD_CHECK_VIEWS_H
#define CMD_CHECK_VIEWS_H

#include "analysis/assessment.h"

struct conv_error *print_assessment(const struct conv_assessment *assessment, bool lists_all);
struct conv_error *print_assessment_json(const struct conv_assessment *assessment);

#endif
