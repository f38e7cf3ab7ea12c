#ifndef TRACER_STEPPER_H
#define TRACER_STEPPER_H

#include "options.h"
#include "records.h"

/* Runs the command until its last descendant ends. Returns its status as a shell would. */
int step_process_tree(const struct options *options, struct recording *recording);

#endif
