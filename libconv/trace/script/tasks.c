#include "trace/script/tasks.h"

/* Keeps the cost of a frame bounded; a process seldom maps a thousand files. */
enum {
	MAPPINGS_SEARCHED_MAX = 4096
};

void conv_script_tasks_start(struct conv_script_tasks *tasks)
{
	conv_table_deinit(&tasks->process_of_thread);
	conv_table_deinit(&tasks->newest_mapping);
	conv_vector_deinit(&tasks->mappings);
	conv_strings_deinit(&tasks->paths);
	*tasks = (struct conv_script_tasks){ .first_process = tasks->first_process };
}

void conv_script_tasks_deinit(struct conv_script_tasks *tasks)
{
	conv_script_tasks_start(tasks);
	conv_table_deinit(&tasks->first_process);
}

static bool set_process(struct conv_script_tasks *tasks, uint32_t tid, uint32_t pid)
{
	uint64_t stored_pid = (uint64_t)pid + 1;
	return conv_table_set(&tasks->process_of_thread, tid, stored_pid) &&
	       (conv_table_get(&tasks->first_process, tid) > 0 ||
		conv_table_set(&tasks->first_process, tid, stored_pid));
}

static size_t newest_of(const struct conv_script_tasks *tasks, uint32_t pid)
{
	uint64_t stored = conv_table_get(&tasks->newest_mapping, pid);
	return stored > 0 ? stored - 1 : 0;
}

static bool set_newest(struct conv_script_tasks *tasks, uint32_t pid, size_t newest)
{
	return conv_table_set(&tasks->newest_mapping, pid, newest + 1);
}

static bool add_mapping(struct conv_script_tasks *tasks, uint32_t pid, const struct conv_map *map)
{
	/* perf prints true addresses for these. */
	if (!map->executable || pid == CONV_PID_KERNEL || conv_starts_with(map->path, "//anon"))
		return true;
	struct conv_script_mapping mapping = {
		.runtime_addr = map->runtime_addr,
		.size = map->size,
		.file_offset = conv_starts_with(map->path, "[") ? 0 : map->file_offset,
		.path = conv_strings_intern(&tasks->paths, map->path, strlen(map->path)),
		.older = newest_of(tasks, pid),
	};
	return mapping.path && conv_vector_push(&tasks->mappings, mapping) &&
	       set_newest(tasks, pid, tasks->mappings.count);
}

struct conv_error *conv_script_tasks_add(struct conv_script_tasks *tasks,
					 const struct conv_event *event)
{
	if (event->kind == CONV_EVENT_ROUND || event->pid == CONV_PID_KERNEL)
		return NULL;
	tasks->has_task_records |= event->kind != CONV_EVENT_MAP;
	bool has_room = set_process(tasks, event->pid, event->pid);
	/* SEP gives every mapping the thread 0. */
	if (event->tid != 0)
		has_room &= set_process(tasks, event->tid, event->pid);

	if (event->kind == CONV_EVENT_MAP)
		has_room &= add_mapping(tasks, event->pid, &event->map);
	else if (event->kind == CONV_EVENT_EXEC)
		has_room &= set_newest(tasks, event->pid, 0);
	else if (event->kind == CONV_EVENT_FORK && !event->parent.is_ancestry_only)
		has_room &= set_newest(tasks, event->pid, newest_of(tasks, event->parent.pid));
	return has_room ? NULL : conv_error_no_memory();
}

bool conv_script_tasks_process_of(const struct conv_script_tasks *tasks, uint32_t tid,
				  uint32_t *pid)
{
	uint64_t stored_pid = conv_table_get(&tasks->process_of_thread, tid);
	if (stored_pid == 0)
		stored_pid = conv_table_get(&tasks->first_process, tid);
	if (stored_pid > 0)
		*pid = (uint32_t)(stored_pid - 1);
	return stored_pid > 0;
}

/* How a printed number fits the mappings of a process. */
struct fit {
	bool is_address;
	const struct conv_script_mapping *by_offset;
	bool is_nearby;
	bool is_ambiguous;
};

static bool holds_address(const struct conv_script_mapping *mapping, uint64_t runtime_addr)
{
	return runtime_addr - mapping->runtime_addr < mapping->size;
}

static void fit_mapping(const struct conv_script_mapping *mapping, uint64_t printed,
			uint64_t nearby_runtime_addr, struct fit *fit)
{
	fit->is_address |= holds_address(mapping, printed);
	if (fit->is_nearby || printed - mapping->file_offset >= mapping->size)
		return;
	fit->is_nearby = nearby_runtime_addr != 0 && holds_address(mapping, nearby_runtime_addr);
	if (fit->is_nearby || !fit->by_offset) {
		fit->by_offset = mapping;
		fit->is_ambiguous = false;
	} else if (fit->by_offset->path != mapping->path) {
		fit->is_ambiguous = true;
	}
}

/* For a process that no record has named, any mapping may be the one. */
static struct fit fit_frame(const struct conv_script_tasks *tasks, uint32_t pid,
			    struct conv_script_frame frame, uint64_t nearby_runtime_addr)
{
	struct fit fit = { 0 };
	bool is_known = conv_table_get(&tasks->newest_mapping, pid) > 0;
	size_t next = is_known ? newest_of(tasks, pid) : tasks->mappings.count;
	for (size_t searched = 0; next > 0 && searched < MAPPINGS_SEARCHED_MAX; searched++) {
		const struct conv_script_mapping *mapping = &tasks->mappings.items[next - 1];
		if (!frame.has_path || frame.path == mapping->path)
			fit_mapping(mapping, frame.printed, nearby_runtime_addr, &fit);
		next = is_known ? mapping->older : next - 1;
	}
	return fit;
}

bool conv_script_tasks_place_frame(struct conv_script_tasks *tasks, uint32_t pid,
				   struct conv_script_frame frame, uint64_t nearby_runtime_addr,
				   uint64_t *runtime_addr)
{
	struct fit fit = fit_frame(tasks, pid, frame, nearby_runtime_addr);
	*runtime_addr = frame.printed;
	if (!fit.by_offset || (fit.is_address && !tasks->frames_are_offsets))
		return true;
	tasks->frames_are_offsets |= frame.has_path || fit.is_nearby;
	*runtime_addr += fit.by_offset->runtime_addr - fit.by_offset->file_offset;
	return !fit.is_ambiguous;
}

bool conv_script_tasks_is_offset(const struct conv_script_tasks *tasks, uint32_t pid,
				 uint64_t printed, uint64_t nearby_runtime_addr)
{
	struct conv_script_frame frame = { .printed = printed };
	struct fit fit = fit_frame(tasks, pid, frame, nearby_runtime_addr);
	return fit.is_nearby && !fit.is_address;
}
