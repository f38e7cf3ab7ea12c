/* Begins to trace a process, without stopping it. */
#ifndef CONV_RECORD_SOFTWARE_ATTACH_H
#define CONV_RECORD_SOFTWARE_ATTACH_H

#include "record/software/tasks.h"

/* The kernel adds its future threads and descendants; `has_family` takes the present ones too. */
struct conv_error *conv_attach(struct conv_tasks *tasks, pid_t pid, bool has_family);

#endif
