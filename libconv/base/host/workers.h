/* Sharing numbered jobs among threads. */
#ifndef CONV_BASE_HOST_WORKERS_H
#define CONV_BASE_HOST_WORKERS_H

#include "base/error.h"
#include "base/util.h"

enum {
	CONV_WORKERS_MAX = 256
};

/* `requested`, or if that is 0 the number of CPUs that we may use. At least 1. */
size_t conv_worker_count(size_t requested);

/*
 * Calls `work` once for each job below `job_count`, from up to `worker_count` threads, the caller's
 * among them. No two calls at a time have the same `worker`. If jobs fail, later ones may be left
 * out, and the error is that of the first, as it would be with one thread.
 */
struct conv_error *
conv_run_jobs(size_t job_count, size_t worker_count,
	      struct conv_error *(*work)(void *context, size_t worker, size_t job), void *context);

#endif
