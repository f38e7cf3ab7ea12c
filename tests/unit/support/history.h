/* Builds a process tree from events that a test makes up. */
#ifndef HISTORY_H
#define HISTORY_H

#include "process/changes.h"

enum {
	HISTORY_MAPPING_SIZE = 0x1000
};

/* A zeroed history is empty. Events may be added in any order of time. */
struct history {
	struct conv_tree tree;
	struct conv_changes changes;
	uint64_t position;
};

void history_deinit(struct history *history);

void history_map(struct history *history, uint64_t time, uint32_t pid, uint64_t runtime_addr,
		 const char *path);
void history_fork(struct history *history, uint64_t time, uint32_t parent, uint32_t pid,
		  uint32_t tid);
void history_exec(struct history *history, uint64_t time, uint32_t pid, const char *name);
void history_exit(struct history *history, uint64_t time, uint32_t pid, uint32_t tid);

/* Applies all that was added. */
struct conv_view history_view(struct history *history, uint64_t time, uint32_t pid);

#endif
