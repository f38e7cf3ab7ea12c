/* Watches from outside whether a thread runs, and for how long. This never wakes it. */
#ifndef CONV_RECORD_SOFTWARE_ACTIVITY_H
#define CONV_RECORD_SOFTWARE_ACTIVITY_H

#include <sys/types.h>

#include "base/util.h"

/* A zeroed activity has not been polled. */
struct conv_activity {
	bool is_open;
	int schedule_file;
	int state_file;

	uint64_t polled_ns;
	uint64_t cpu_time_ns;
	uint64_t turns;		  /* that it has had on a CPU */
	uint64_t asleep_since_ns; /* when it was first seen in this sleep; 0 if it runs */
	/* CPU time to be used before it is sampled again; negative if a sample is overdue. */
	int64_t debt_ns;
};

void conv_activity_deinit(struct conv_activity *activity);

/* Whether the thread is running and due for a sample. */
bool conv_activity_poll(struct conv_activity *activity, pid_t tid, uint64_t now_ns);

/* For a thread that a stop has just woken: a time by which its sleep had begun. */
uint64_t conv_activity_slept_by(const struct conv_activity *activity, uint64_t now_ns);

#endif
