#include "process/read_ahead.h"

#include "base/workers.h"
#include "trace/copy.h"

/* Within one block of an arena, and enough to repay starting a thread. */
enum {
	BATCH_SIZE = 960 << 10
};

/* Reading is the longer job, and the caller's thread starts first. */
enum job {
	READ_JOB,
	TAKE_JOB,
	JOB_COUNT
};

struct batch {
	struct conv_arena arena;
	CONV_VECTOR(const struct conv_event *) events;
};

struct read_ahead {
	struct conv_trace *trace;
	struct conv_error *(*take)(void *context, const struct conv_event *event);
	void *context;
	struct batch batches[2];
	size_t filling;
	bool has_ended;
};

static void read_ahead_deinit(struct read_ahead *reader)
{
	for (size_t i = 0; i < CONV_ARRAY_COUNT(reader->batches); i++) {
		conv_arena_deinit(&reader->batches[i].arena);
		conv_vector_deinit(&reader->batches[i].events);
	}
}

static struct conv_error *fill(struct read_ahead *reader, struct batch *batch)
{
	struct conv_event_copier copier = { .arena = &batch->arena };
	while (copier.size < BATCH_SIZE) {
		struct conv_event event;
		CONV_TRY(conv_trace_next(reader->trace, &event));
		if (event.kind == CONV_EVENT_END) {
			reader->has_ended = true;
			break;
		}
		const struct conv_event *copy = conv_event_copy(&copier, event);
		if (copier.out_of_memory || !conv_vector_push(&batch->events, copy))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *drain(struct read_ahead *reader, struct batch *batch)
{
	conv_vector_for_each(event, &batch->events)
		CONV_TRY(reader->take(reader->context, *event));
	batch->events.count = 0;
	conv_arena_reset(&batch->arena);
	return NULL;
}

/* Each works on a copy of its batch, since the two share a cache line. */
static struct conv_error *do_job(void *context, size_t worker, size_t job)
{
	(void)worker;
	struct read_ahead *reader = context;
	struct batch *shared =
		&reader->batches[job == READ_JOB ? reader->filling : 1 - reader->filling];
	struct batch batch = *shared;
	struct conv_error *error = job == READ_JOB ? fill(reader, &batch) : drain(reader, &batch);
	*shared = batch;
	return error;
}

struct conv_error *conv_read_ahead(struct conv_trace *trace,
				   struct conv_error *(*take)(void *context,
							      const struct conv_event *event),
				   void *context)
{
	/* The triggers must not move when the reader adds one. */
	CONV_TRY(conv_trace_pin_triggers(trace));
	CONV_CLEANUP(read_ahead_deinit) struct read_ahead reader = { .trace = trace,
								     .take = take,
								     .context = context };
	CONV_TRY(fill(&reader, &reader.batches[reader.filling]));
	while (!reader.has_ended) {
		reader.filling = 1 - reader.filling;
		CONV_TRY(conv_run_jobs(JOB_COUNT, JOB_COUNT, do_job, &reader));
	}
	return drain(&reader, &reader.batches[reader.filling]);
}
