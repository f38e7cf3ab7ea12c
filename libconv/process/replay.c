#include "process/replay.h"

#include <inttypes.h>

#include "process/batches.h"
#include "process/changes.h"
#include "process/parallel.h"
#include "trace/order.h"

enum {
	SIZE_WORTH_THREADS = 8 << 20
};

/* With more than this, a process is named as the reason for slow work. */
enum {
	MANY_CODE_REGIONS = 100000
};

struct replay {
	struct conv_trace *trace;
	struct conv_tree *tree;
	struct conv_sample_sink sink;
	struct conv_changes changes;
};

static void replay_deinit(struct replay *replay)
{
	conv_vector_deinit(&replay->changes);
}

static struct conv_error *assume_link_addresses(struct replay *replay)
{
	if (replay->tree->modules.all.count > 0 ||
	    !conv_trace_info(replay->trace)->unmapped_means_linked)
		return NULL;
	struct conv_event event = { .kind = CONV_EVENT_MAP, .pid = CONV_PID_KERNEL };
	event.map = (struct conv_map){
		.size = UINT32_MAX,
		.executable = true,
		.path = CONV_LINKED_PATH,
	};
	CONV_TRY(conv_changes_add(&replay->changes, replay->tree, &event));
	return conv_changes_apply(&replay->changes, replay->tree);
}

static struct conv_error *deliver(struct replay *replay, const struct conv_event *event)
{
	const struct conv_sample_sink *sink = &replay->sink;
	if (event->kind != CONV_EVENT_SAMPLE)
		return sink->take_other ? sink->take_other(sink->context, event) : NULL;
	CONV_TRY(assume_link_addresses(replay));

	struct conv_view view;
	CONV_TRY(conv_tree_view(replay->tree, event->pid, event->moment, &view));
	return sink->take_sample(sink->context, event, &view);
}

static struct conv_error *build_whole_tree(struct replay *replay)
{
	struct conv_event event;
	CONV_TRY(conv_trace_start(replay->trace, CONV_PASS_WITHOUT_SAMPLES));
	do {
		CONV_TRY(conv_trace_next(replay->trace, &event));
		CONV_TRY(conv_changes_add(&replay->changes, replay->tree, &event));
	} while (event.kind != CONV_EVENT_END);
	replay->tree->merges_processes = !conv_trace_info(replay->trace)->samples_have_pids;
	return conv_changes_apply(&replay->changes, replay->tree);
}

static struct conv_error *deliver_in_file_order(struct replay *replay)
{
	CONV_TRY(conv_trace_start(replay->trace, CONV_PASS_ONLY_SAMPLES));
	for (;;) {
		struct conv_event event;
		CONV_TRY(conv_trace_next(replay->trace, &event));
		if (event.kind == CONV_EVENT_END)
			return NULL;
		CONV_TRY(deliver(replay, &event));
	}
}

/* The first sample goes alone, since it settles things that all threads need. */
static struct conv_error *deliver_in_batches(struct replay *replay, size_t thread_count)
{
	CONV_TRY(conv_trace_start(replay->trace, CONV_PASS_ONLY_SAMPLES));
	struct conv_event first;
	CONV_TRY(conv_trace_next(replay->trace, &first));
	if (first.kind == CONV_EVENT_END)
		return NULL;
	CONV_TRY(deliver(replay, &first));
	return conv_deliver_in_batches(replay->trace, replay->tree, replay->sink, thread_count);
}

static struct conv_error *deliver_by_rounds(struct replay *replay)
{
	CONV_TRY(conv_trace_start(replay->trace, CONV_PASS_EVERYTHING));
	CONV_CLEANUP(conv_order_deinit) struct conv_order order = { .trace = replay->trace };
	struct conv_event_batch batch = { 0 };
	while (!batch.is_last) {
		CONV_TRY(conv_order_next(&order, &batch));
		for (size_t i = 0; i < batch.count; i++)
			CONV_TRY(deliver(replay, batch.events[i].event));
	}
	return NULL;
}

/* By rising pid, so that the tree is the same at any number of threads. */
static struct conv_error *add_unannounced_processes(struct replay *replay)
{
	CONV_AUTO_VECTOR struct conv_table_entries pids = { 0 };
	if (!conv_table_sorted(&conv_trace_info(replay->trace)->sampled_pids, &pids))
		return conv_error_no_memory();
	conv_vector_for_each(pid, &pids) {
		struct conv_view view;
		CONV_TRY(conv_tree_view(replay->tree, (uint32_t)pid->key, (struct conv_moment){ 0 },
					&view));
	}
	return NULL;
}

static void describe_tree(const struct replay *replay, const struct conv_trace_options *options)
{
	const struct conv_process *busiest = NULL;
	uint64_t regions = 0;
	conv_vector_for_each(process, &replay->tree->processes) {
		regions += (*process)->code_regions;
		if (!busiest || (*process)->code_regions > busiest->code_regions)
			busiest = *process;
	}
	conv_note_size(options->progress, replay->tree->processes.count, "processes");
	conv_note_size(options->progress, regions, "code regions");
	if (busiest && busiest->code_regions > MANY_CODE_REGIONS)
		conv_warn(options->log, CONV_HEAVY_INPUT,
			  "%s: %.1f million code regions in pid %" PRIu32
			  " take time and memory to follow; "
			  "if that is a JIT compiler that you do not need, record without it",
			  conv_trace_info(replay->trace)->name, (double)busiest->code_regions / 1e6,
			  busiest->pid);
}

/* The tree can be asked about any moment, so once it is whole the samples need no order. */
static struct conv_error *run(struct replay *replay, size_t thread_count,
			      const struct conv_trace_options *options)
{
	conv_trace_allow_threads(replay->trace, thread_count);
	CONV_TRY(build_whole_tree(replay));
	CONV_TRY(add_unannounced_processes(replay));
	describe_tree(replay, options);
	if (replay->sink.needs_order)
		return deliver_by_rounds(replay);
	if (!replay->sink.branch || thread_count == 1 ||
	    conv_trace_size(replay->trace) < SIZE_WORTH_THREADS)
		return deliver_in_file_order(replay);
	if (conv_trace_slice_count(replay->trace) < 2)
		return deliver_in_batches(replay, thread_count);
	conv_trace_announce(replay->trace, CONV_PASS_ONLY_SAMPLES);
	return conv_deliver_in_parallel(replay->trace, replay->tree, replay->sink, thread_count);
}

struct conv_error *conv_replay(struct conv_trace *trace, struct conv_tree *tree,
			       struct conv_sample_sink sink, size_t thread_count,
			       const struct conv_trace_options *options)
{
	CONV_CLEANUP(replay_deinit) struct replay replay = { .trace = trace,
							     .tree = tree,
							     .sink = sink };
	return run(&replay, thread_count, options);
}
