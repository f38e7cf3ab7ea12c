#include "process/parallel.h"

#include "base/workers.h"

/* More would only wait for memory, and each has tables of its own. */
enum {
	THREADS_MAX = 8
};

struct lane {
	struct conv_trace *trace;
	void *context;
};

struct delivery {
	struct conv_tree *tree;
	struct conv_sample_sink sink;
	struct lane lanes[THREADS_MAX];
};

static struct conv_error *deliver_slice(void *context, size_t worker, size_t slice)
{
	struct delivery *delivery = context;
	const struct lane *lane = &delivery->lanes[worker];
	CONV_TRY(conv_trace_start_slice(lane->trace, slice));
	for (;;) {
		struct conv_event event;
		CONV_TRY(conv_trace_next(lane->trace, &event));
		if (event.kind == CONV_EVENT_END)
			return NULL;
		struct conv_view view;
		CONV_TRY(conv_tree_view(delivery->tree, event.pid, event.moment, &view));
		CONV_TRY(delivery->sink.take_sample(lane->context, &event, &view));
	}
}

static struct conv_error *open_lanes(struct delivery *delivery, const struct conv_trace *trace,
				     size_t count)
{
	const struct conv_sample_sink *sink = &delivery->sink;
	for (size_t i = 0; i < count; i++) {
		struct lane *lane = &delivery->lanes[i];
		CONV_TRY(conv_trace_open_for_slices(trace, &lane->trace));
		lane->context = i == 0 ? sink->context : sink->branch(sink->context);
		if (!lane->context)
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_deliver_in_parallel(struct conv_trace *trace, struct conv_tree *tree,
					    struct conv_sample_sink sink, size_t thread_count)
{
	struct delivery delivery = { .tree = tree, .sink = sink };
	size_t slice_count = conv_trace_slice_count(trace);
	thread_count = CONV_MIN(CONV_MIN(thread_count, slice_count), (size_t)THREADS_MAX);
	tree->is_frozen = true;
	struct conv_error *error = open_lanes(&delivery, trace, thread_count);
	if (!error)
		error = conv_run_jobs(slice_count, thread_count, deliver_slice, &delivery);
	tree->is_frozen = false;

	for (size_t i = 0; i < thread_count; i++) {
		const struct lane *lane = &delivery.lanes[i];
		conv_trace_destroy(lane->trace);
		if (i > 0 && lane->context)
			error = conv_first_error(error, sink.join(sink.context, lane->context));
	}
	return error;
}
