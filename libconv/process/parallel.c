#include "process/parallel.h"

#include "base/workers.h"

/* More would only wait for memory, and each has tables of its own. */
enum {
	THREADS_MAX = 8
};

struct delivery {
	struct conv_tree *tree;
	struct conv_sample_sink sink;
	struct conv_trace *traces[THREADS_MAX];
	void *contexts[THREADS_MAX];
};

static struct conv_error *deliver_slice(void *context, size_t worker, size_t slice)
{
	struct delivery *delivery = context;
	struct conv_trace *trace = delivery->traces[worker];
	CONV_TRY(conv_trace_start_slice(trace, slice));
	for (;;) {
		struct conv_event event;
		CONV_TRY(conv_trace_next(trace, &event));
		if (event.kind == CONV_EVENT_END)
			return NULL;
		struct conv_view view;
		CONV_TRY(conv_tree_view(delivery->tree, event.pid, event.moment, &view));
		CONV_TRY(delivery->sink.take_sample(delivery->contexts[worker], &event, &view));
	}
}

static struct conv_error *open_lanes(struct delivery *delivery, const struct conv_trace *trace,
				     size_t count)
{
	for (size_t i = 0; i < count; i++)
		CONV_TRY(conv_trace_open_for_slices(trace, &delivery->traces[i]));
	return conv_sink_branch(&delivery->sink, delivery->contexts, count);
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

	for (size_t i = 0; i < thread_count; i++)
		conv_trace_destroy(delivery.traces[i]);
	return conv_first_error(error, conv_sink_join(&sink, delivery.contexts, thread_count));
}
