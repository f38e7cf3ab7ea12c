#include "process/batches.h"

#include <pthread.h>

#include "base/buffer.h"
#include "base/host/workers.h"
#include "trace/copy.h"

enum {
	/* Reading is nearly half of the work, so more would only wait for their turn. */
	THREADS_MAX = 3,
	BATCH_SIZE = 960 << 10,
};

struct held_sample {
	const struct conv_event *event;
	struct conv_undecoded rest; /* its bytes are in the batch's `undecoded` */
};

struct batch {
	uint64_t number;
	struct conv_arena arena;
	struct conv_buffer undecoded;
	CONV_VECTOR(struct held_sample) samples;
	struct conv_branches decoded; /* of one sample */
};

struct turns {
	struct conv_trace *trace;
	struct conv_tree *tree;
	struct conv_sample_sink sink;
	void *contexts[THREADS_MAX];
	pthread_rwlock_t tree_lock; /* a sample may be the first sign of its process */

	pthread_mutex_t turn; /* guards the trace and the following */
	uint64_t batches_read;
	bool has_ended;
	struct conv_error *error;
	uint64_t failed_batch;
};

static void batch_deinit(struct batch *batch)
{
	conv_arena_deinit(&batch->arena);
	conv_buffer_deinit(&batch->undecoded);
	conv_vector_deinit(&batch->samples);
	conv_vector_deinit(&batch->decoded);
}

/* Done within the turn, so that processes are added in the file's order. */
static struct conv_error *add_process_if_new(struct turns *turns, const struct conv_event *event)
{
	if (conv_tree_has_pid(turns->tree, event->pid))
		return NULL;
	struct conv_view view;
	pthread_rwlock_wrlock(&turns->tree_lock);
	struct conv_error *error = conv_tree_view(turns->tree, event->pid, event->moment, &view);
	pthread_rwlock_unlock(&turns->tree_lock);
	return error;
}

static struct conv_error *fill(struct turns *turns, struct batch *batch)
{
	struct conv_event_copier copier = { .arena = &batch->arena };
	while (copier.size + batch->undecoded.bytes.count < BATCH_SIZE) {
		struct conv_event event;
		struct held_sample held;
		CONV_TRY(conv_trace_next_undecoded(turns->trace, &event, &held.rest));
		if (event.kind == CONV_EVENT_END) {
			turns->has_ended = true;
			break;
		}
		CONV_TRY(add_process_if_new(turns, &event));
		held.event = conv_event_copy(&copier, event);
		conv_buffer_append(&batch->undecoded, held.rest.bytes, held.rest.size);
		if (copier.out_of_memory || batch->undecoded.failed ||
		    !conv_vector_push(&batch->samples, held))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *deliver(const struct turns *turns, struct batch *batch, void *context)
{
	size_t offset = 0;
	conv_vector_for_each(held, &batch->samples) {
		struct conv_event event = *held->event;
		if (held->rest.size > 0) {
			held->rest.bytes = batch->undecoded.bytes.items + offset;
			offset += held->rest.size;
			CONV_TRY(conv_decode_rest(&held->rest, &batch->decoded, &event.sample));
		}
		struct conv_view view;
		CONV_TRY(conv_tree_view(turns->tree, event.pid, event.moment, &view));
		CONV_TRY(turns->sink.take_sample(context, &event, &view));
	}
	return NULL;
}

/* The batch holds what was read before an error. It is empty once the pass has ended. */
static struct conv_error *read_batch_alone(struct turns *turns, struct batch *batch)
{
	conv_arena_reset(&batch->arena);
	batch->undecoded.bytes.count = 0;
	batch->samples.count = 0;

	pthread_mutex_lock(&turns->turn);
	batch->number = turns->batches_read++;
	struct conv_error *error = turns->has_ended ? NULL : fill(turns, batch);
	turns->has_ended |= error != NULL;
	pthread_mutex_unlock(&turns->turn);
	return error;
}

/* Keeps the error that is first in the file, as one thread would. */
static void fail(struct turns *turns, uint64_t batch_number, struct conv_error *error)
{
	pthread_mutex_lock(&turns->turn);
	turns->has_ended = true;
	if (!turns->error || batch_number < turns->failed_batch) {
		turns->error = conv_first_error(error, turns->error);
		turns->failed_batch = batch_number;
	} else {
		conv_error_destroy(error);
	}
	pthread_mutex_unlock(&turns->turn);
}

static struct conv_error *work_in_batches(void *context, size_t worker, size_t lane)
{
	(void)worker;
	struct turns *turns = context;
	CONV_CLEANUP(batch_deinit) struct batch batch = { 0 };
	struct conv_error *error;
	do {
		error = read_batch_alone(turns, &batch);
		pthread_rwlock_rdlock(&turns->tree_lock);
		error = conv_first_error(deliver(turns, &batch, turns->contexts[lane]), error);
		pthread_rwlock_unlock(&turns->tree_lock);
	} while (!error && batch.samples.count > 0);
	if (error)
		fail(turns, batch.number, error);
	return NULL;
}

struct conv_error *conv_deliver_in_batches(struct conv_trace *trace, struct conv_tree *tree,
					   struct conv_sample_sink sink, size_t thread_count)
{
	/* The triggers must not move when the reader adds one. */
	CONV_TRY(conv_trace_pin_triggers(trace));
	struct turns turns = {
		.trace = trace,
		.tree = tree,
		.sink = sink,
		.tree_lock = PTHREAD_RWLOCK_INITIALIZER,
		.turn = PTHREAD_MUTEX_INITIALIZER,
	};
	thread_count = CONV_MIN(thread_count, (size_t)THREADS_MAX);
	struct conv_error *error = conv_sink_branch(&sink, turns.contexts, thread_count);
	if (!error)
		error = conv_run_jobs(thread_count, thread_count, work_in_batches, &turns);
	error = conv_first_error(turns.error, error);
	return conv_first_error(error, conv_sink_join(&sink, turns.contexts, thread_count));
}
