/* Watches long work: shows its progress, logs its phases, and enforces a limit on memory. */
#ifndef CMD_MONITOR_H
#define CMD_MONITOR_H

#include "base/progress.h"

struct monitor_settings {
	bool draws_bar;
	bool logs_phases;
	uint64_t memory_limit; /* in bytes, or 0 */
};

/* There is one per process. Returns what the library reports to, or NULL if nothing is watched. */
const struct conv_progress *monitor_start(const struct monitor_settings *settings);

/* Ends the last phase. Does nothing if the monitor is not running. */
void monitor_stop(void);

#endif
