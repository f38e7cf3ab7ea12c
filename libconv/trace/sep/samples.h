/* The samples of a SEP trace, in the file's order, which is not the order of time. */
#ifndef CONV_TRACE_SEP_SAMPLES_H
#define CONV_TRACE_SEP_SAMPLES_H

#include "trace/sep/container.h"

/* Every sample begins with these. */
enum {
	CONV_SEP_SAMPLE_DESCRIPTOR = 0x00,
	CONV_SEP_SAMPLE_IP = 0x08,
	CONV_SEP_SAMPLE_CPU = 0x1a,
	CONV_SEP_SAMPLE_TID = 0x1c,
	CONV_SEP_SAMPLE_PID = 0x20,
	CONV_SEP_SAMPLE_FLAGS = 0x24,
	CONV_SEP_SAMPLE_TIME = 0x28,
	CONV_SEP_SAMPLE_COMMON_SIZE = 0x30,
};

/* When a pid was sampled first and last. */
struct conv_sep_activity {
	uint64_t first_ns;
	uint64_t last_ns;
};

/* Zeroed before the prescan. */
struct conv_sep_samples {
	uint64_t count;		    /* of those that are whole */
	struct conv_table triggers; /* see events.h */
	CONV_VECTOR(struct conv_sep_activity) activities;
	struct conv_table activity_by_pid; /* to index in `activities`, plus one */
};

void conv_sep_samples_deinit(struct conv_sep_samples *samples);

/* Reads the events, and then every sample once, to learn what ran and whether the file is whole. */
struct conv_error *conv_sep_samples_scan(struct conv_sep_samples *samples,
					 struct conv_sep_file *file);

/* NULL if the pid has no samples. */
const struct conv_sep_activity *conv_sep_activity_of(const struct conv_sep_samples *samples,
						     uint32_t pid);

/* Reads the sample at the stream's position. Leaves the position of its moment 0. */
struct conv_error *conv_sep_sample_read(const struct conv_sep_samples *samples,
					const struct conv_sep_file *file, struct conv_event *event);

#endif
