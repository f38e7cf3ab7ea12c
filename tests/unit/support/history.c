#include "support/history.h"

#include "support/unit.h"

void history_deinit(struct history *history)
{
	conv_vector_deinit(&history->changes);
	conv_tree_deinit(&history->tree);
}

static void add(struct history *history, uint64_t time, struct conv_event *event)
{
	history->position++;
	event->moment = (struct conv_moment){ time, history->position };
	assert_succeeds(conv_changes_add(&history->changes, &history->tree, event));
}

void history_map(struct history *history, uint64_t time, uint32_t pid, uint64_t runtime_addr,
		 const char *path)
{
	struct conv_event event = { .kind = CONV_EVENT_MAP, .pid = pid, .tid = pid };
	event.map = (struct conv_map){
		.runtime_addr = runtime_addr,
		.size = HISTORY_MAPPING_SIZE,
		.executable = true,
		.path = path,
	};
	add(history, time, &event);
}

void history_fork(struct history *history, uint64_t time, uint32_t parent, uint32_t pid,
		  uint32_t tid)
{
	struct conv_event event = { .kind = CONV_EVENT_FORK, .pid = pid, .tid = tid };
	event.parent.pid = parent;
	add(history, time, &event);
}

void history_exec(struct history *history, uint64_t time, uint32_t pid, const char *name)
{
	struct conv_event event = { .kind = CONV_EVENT_EXEC, .pid = pid, .tid = pid, .name = name };
	add(history, time, &event);
}

void history_exit(struct history *history, uint64_t time, uint32_t pid, uint32_t tid)
{
	struct conv_event event = { .kind = CONV_EVENT_EXIT, .pid = pid, .tid = tid };
	add(history, time, &event);
}

struct conv_view history_view(struct history *history, uint64_t time, uint32_t pid)
{
	assert_succeeds(conv_changes_apply(&history->changes, &history->tree));
	struct conv_view view;
	struct conv_moment moment = { time, UINT64_MAX };
	assert_succeeds(conv_tree_view(&history->tree, pid, moment, &view));
	return view;
}
