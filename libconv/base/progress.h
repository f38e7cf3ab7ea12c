/* Telling the caller how long work is going. Each call does nothing if `progress` is NULL. */
#ifndef CONV_BASE_PROGRESS_H
#define CONV_BASE_PROGRESS_H

#include "base/error.h"
#include "base/util.h"

/* A phase lasts until the next begins. Its strings are valid during each call. */
struct conv_progress {
	/* `total` is the sum of the steps to come, in any unit, or 0 if that is unknown. */
	void (*begin)(void *context, const char *phase, const char *subject, uint64_t total);
	/* May be called from several threads at once. */
	void (*step)(void *context, uint64_t amount);
	/* A size that the phase has found, such as 1000 "processes". May be NULL. */
	void (*size)(void *context, uint64_t count, const char *things);
	void *context;
	const _Atomic bool *is_cancelled; /* may be NULL */
};

static inline void conv_begin_phase(const struct conv_progress *progress, const char *phase,
				    const char *subject, uint64_t total)
{
	if (progress)
		progress->begin(progress->context, phase, subject, total);
}

static inline void conv_advance(const struct conv_progress *progress, uint64_t amount)
{
	if (progress)
		progress->step(progress->context, amount);
}

static inline void conv_note_size(const struct conv_progress *progress, uint64_t count,
				  const char *things)
{
	if (progress && progress->size)
		progress->size(progress->context, count, things);
}

/* Long loops ask this. The caller asks again in the end, so the error may be dropped on its way. */
static inline struct conv_error *conv_check_cancelled(const struct conv_progress *progress)
{
	bool is_cancelled = progress && progress->is_cancelled && *progress->is_cancelled;
	return is_cancelled ? conv_error_create(CONV_CANCELLED, "cancelled") : NULL;
}

#endif
