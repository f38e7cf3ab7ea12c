/* --progress, which every verb takes. It holds for the whole process. */
#ifndef CMD_PROGRESS_OPTIONS_H
#define CMD_PROGRESS_OPTIONS_H

#include "common/options.h"

extern const struct option_group progress_group;

/* Starts the events, if the options ask for them. */
enum exit_status start_progress(const char *verb);

/* Whether a person is there to see a bar, and has not declined it. */
bool progress_bar_is_wanted(void);

#endif
