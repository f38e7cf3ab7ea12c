/* The assessment of `hwpgo check`, on standard output. */
#ifndef CMD_CHECK_VIEWS_H
#define CMD_CHECK_VIEWS_H

#include "check/assessment.h"

struct conv_error *print_assessment(const struct assessment *assessment, bool lists_all);
struct conv_error *print_assessment_json(const struct assessment *assessment);

#endif
