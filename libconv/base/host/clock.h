/* The monotonic clock. */
#ifndef CONV_BASE_HOST_CLOCK_H
#define CONV_BASE_HOST_CLOCK_H

#include <time.h>

#include "base/util.h"

#define CONV_MILLISECOND_NS UINT64_C(1000000)

static inline uint64_t conv_now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * CONV_SECOND_NS + (uint64_t)now.tv_nsec;
}

/* The time from now to `moment_ns`, or none if that has passed. */
static inline struct timespec conv_time_until(uint64_t moment_ns)
{
	uint64_t now = conv_now_ns();
	uint64_t left = moment_ns > now ? moment_ns - now : 0;
	return (struct timespec){ (time_t)(left / CONV_SECOND_NS), (long)(left % CONV_SECOND_NS) };
}

#endif
