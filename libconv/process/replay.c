#include "process/replay.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "process/changes.h"

/*
 * A pipe's samples wait for two rounds. Where no marker ends a round, its size does: soon if the
 * recorder seems to write none, else only far beyond any real buffers.
 */
#define UNMARKED_ROUND_SIZE ((size_t)16 << 20)
#define MARKED_ROUND_SIZE ((size_t)1 << 30)

struct replay {
	struct conv_trace *trace;
	struct conv_tree *tree;
	struct conv_sample_sink sink;
	struct conv_changes changes;

	/* For a pipe. A waiting sample is its event, then its branches, then its call chain. */
	struct conv_buffer this_round;
	struct conv_buffer last_round;
	struct conv_moment newest;
	struct conv_moment newest_of_last_round;
	size_t round_size;
	struct conv_table delivered_until; /* pid to the time of its newest sample */
	uint64_t late_changes;
};

static void replay_deinit(struct replay *replay)
{
	conv_vector_deinit(&replay->changes);
	conv_buffer_deinit(&replay->this_round);
	conv_buffer_deinit(&replay->last_round);
	conv_table_deinit(&replay->delivered_until);
}

static struct conv_error *deliver(struct replay *replay, const struct conv_event *event)
{
	struct conv_view view;
	CONV_TRY(conv_tree_view(replay->tree, event->pid, event->moment, &view));
	return replay->sink.take(replay->sink.context, event, &view);
}

/* The tree can be asked about any moment, so once it is whole the samples need no order. */
static struct conv_error *replay_in_two_passes(struct replay *replay)
{
	struct conv_event event;
	CONV_TRY(conv_trace_start(replay->trace, CONV_PASS_WITHOUT_SAMPLES));
	do {
		CONV_TRY(conv_trace_next(replay->trace, &event));
		CONV_TRY(conv_changes_add(&replay->changes, replay->tree, &event));
	} while (event.kind != CONV_EVENT_END);
	CONV_TRY(conv_changes_apply(&replay->changes, replay->tree, CONV_END_OF_TIME));
	conv_vector_deinit(&replay->changes);

	CONV_TRY(conv_trace_start(replay->trace, CONV_PASS_ONLY_SAMPLES));
	for (;;) {
		CONV_TRY(conv_trace_next(replay->trace, &event));
		if (event.kind == CONV_EVENT_END)
			return NULL;
		CONV_TRY(deliver(replay, &event));
	}
}

static struct conv_error *hold_sample(struct replay *replay, const struct conv_event *event)
{
	const struct conv_sample *sample = &event->sample;
	struct conv_buffer *round = &replay->this_round;
	conv_buffer_append(round, event, sizeof(*event));
	conv_buffer_append(round, sample->branches,
			   sample->branch_count * sizeof(*sample->branches));
	conv_buffer_append(round, sample->call_chain,
			   sample->call_chain_length * sizeof(*sample->call_chain));
	return conv_buffer_status(round);
}

static struct conv_error *deliver_round(struct replay *replay, struct conv_buffer *round)
{
	struct conv_cursor held = conv_cursor_over(round->bytes.items, round->bytes.count);
	while (held.left > 0) {
		struct conv_event *event = (void *)conv_cursor_take(&held, sizeof(*event));
		struct conv_sample *sample = &event->sample;
		sample->branches = (const void *)conv_cursor_take_array(&held, sample->branch_count,
									sizeof(*sample->branches));
		sample->call_chain = (const void *)conv_cursor_take_array(
			&held, sample->call_chain_length, sizeof(*sample->call_chain));
		CONV_TRY(deliver(replay, event));

		if (event->moment.time > conv_table_get(&replay->delivered_until, event->pid) &&
		    !conv_table_set(&replay->delivered_until, event->pid, event->moment.time))
			return conv_error_no_memory();
	}
	round->bytes.count = 0;
	return NULL;
}

/* Every buffer has now been read past all that the last round held. */
static struct conv_error *end_round(struct replay *replay)
{
	CONV_TRY(conv_changes_apply(&replay->changes, replay->tree, replay->newest_of_last_round));
	CONV_TRY(deliver_round(replay, &replay->last_round));
	struct conv_buffer emptied = replay->last_round;
	replay->last_round = replay->this_round;
	replay->this_round = emptied;
	replay->newest_of_last_round = replay->newest;
	return NULL;
}

static struct conv_error *take_from_pipe(struct replay *replay, const struct conv_event *event)
{
	if (event->kind == CONV_EVENT_ROUND) {
		replay->round_size = MARKED_ROUND_SIZE;
		return end_round(replay);
	}
	if (event->kind == CONV_EVENT_BUILD_ID)
		return conv_changes_add(&replay->changes, replay->tree, event);

	if (conv_moment_compare(event->moment, replay->newest) > 0)
		replay->newest = event->moment;
	if (event->kind == CONV_EVENT_SAMPLE) {
		CONV_TRY(hold_sample(replay, event));
		return replay->this_round.bytes.count > replay->round_size ? end_round(replay)
									   : NULL;
	}
	bool moves_code = event->kind == CONV_EVENT_MAP || event->kind == CONV_EVENT_EXEC ||
			  (event->kind == CONV_EVENT_FORK && event->parent.pid != event->pid);
	if (moves_code && event->moment.time < conv_table_get(&replay->delivered_until, event->pid))
		replay->late_changes++;
	return conv_changes_add(&replay->changes, replay->tree, event);
}

static struct conv_error *replay_by_rounds(struct replay *replay)
{
	CONV_TRY(conv_trace_start(replay->trace, CONV_PASS_EVERYTHING));
	for (;;) {
		struct conv_event event;
		CONV_TRY(conv_trace_next(replay->trace, &event));
		if (event.kind == CONV_EVENT_END)
			break;
		CONV_TRY(take_from_pipe(replay, &event));
	}
	CONV_TRY(conv_changes_apply(&replay->changes, replay->tree, CONV_END_OF_TIME));
	CONV_TRY(deliver_round(replay, &replay->last_round));
	return deliver_round(replay, &replay->this_round);
}

struct conv_error *conv_replay(struct conv_trace *trace, struct conv_tree *tree,
			       struct conv_sample_sink sink, const struct conv_log *log)
{
	CONV_CLEANUP(replay_deinit) struct replay replay = {
		.trace = trace,
		.tree = tree,
		.sink = sink,
		.round_size = UNMARKED_ROUND_SIZE,
	};
	if (conv_trace_can_rewind(trace))
		return replay_in_two_passes(&replay);

	CONV_TRY(replay_by_rounds(&replay));
	if (replay.late_changes > 0)
		conv_warn(
			log, CONV_LOST_DATA,
			"%s: %" PRIu64
			" mapping or fork record%s came too late for samples that had "
			"already passed through the pipe; save the recording to a file and give its name",
			conv_trace_info(trace)->name, replay.late_changes,
			conv_plural(replay.late_changes));
	return NULL;
}
