/* A set of processes. A zeroed one is empty. */
#ifndef CONV_COUNT_PROCESS_SET_H
#define CONV_COUNT_PROCESS_SET_H

#include "process/tree.h"

/* Bits by the process's index, in words that are stored only if they are not zero. */
struct conv_process_set {
	struct conv_table words;
	const struct conv_process *latest; /* added; samples of one process come in runs */
};

void conv_process_set_deinit(struct conv_process_set *set);

/* Both give false if out of memory. */
bool conv_process_set_add(struct conv_process_set *set, const struct conv_process *process);
bool conv_process_set_merge(struct conv_process_set *set, const struct conv_process_set *other);

uint64_t conv_process_set_count(const struct conv_process_set *set);

#endif
