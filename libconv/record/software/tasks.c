#include "record/software/tasks.h"

#include "base/clock.h"
#include "record/proc.h"

static void spares_deinit(struct conv_spares *spares)
{
	conv_vector_for_each(block, spares)
		free(*block);
	conv_vector_deinit(spares);
}

static bool fill_spares(struct conv_spares *spares, size_t count, size_t size)
{
	while (spares->count < count) {
		void *block = calloc(1, size);
		if (!block || !conv_vector_push(spares, block)) {
			free(block);
			return false;
		}
	}
	return true;
}

static void *take_spare(struct conv_spares *spares, size_t size)
{
	return spares->count > 0 ? spares->items[--spares->count] : calloc(1, size);
}

struct conv_error *conv_tasks_reserve(struct conv_tasks *tasks, size_t count)
{
	bool has_room =
		conv_vector_reserve(&tasks->all, count) &&
		fill_spares(&tasks->spare_tasks, count, sizeof(struct conv_task)) &&
		fill_spares(&tasks->spare_processes, count, sizeof(struct conv_traced_process));
	return has_room ? NULL : conv_error_no_memory();
}

static void destroy_task(struct conv_task *task)
{
	struct conv_traced_process *process = task->process;
	process->thread_count--;
	if (process->thread_count == 0) {
		conv_vector_deinit(&process->mappings);
		free(process);
	}
	conv_activity_deinit(&task->activity);
	free(task);
}

void conv_tasks_deinit(struct conv_tasks *tasks)
{
	conv_vector_for_each(task, &tasks->all)
		destroy_task(*task);
	conv_vector_deinit(&tasks->all);
	spares_deinit(&tasks->spare_tasks);
	spares_deinit(&tasks->spare_processes);
}

static bool is_before(const void *item, const void *tid)
{
	return (*(struct conv_task *const *)item)->tid < *(const pid_t *)tid;
}

struct conv_task *conv_tasks_find(const struct conv_tasks *tasks, pid_t tid)
{
	size_t index = conv_vector_partition(&tasks->all, is_before, &tid);
	return index < tasks->all.count && tasks->all.items[index]->tid == tid
		       ? tasks->all.items[index]
		       : NULL;
}

static struct conv_event event_about(const struct conv_traced_process *process, pid_t tid,
				     enum conv_event_kind kind)
{
	pid_t parent =
		kind == CONV_EVENT_FORK && tid != process->pid ? process->pid : process->parent_pid;
	return (struct conv_event){
		.kind = kind,
		.pid = (uint32_t)process->pid,
		.tid = (uint32_t)tid,
		.moment.time = conv_now_ns(),
		.name = process->name,
		.parent = { .pid = (uint32_t)parent, .tid = (uint32_t)parent },
	};
}

static void announce(struct conv_tasks *tasks, const struct conv_task *task, bool is_newborn)
{
	struct conv_event event = event_about(task->process, task->tid, CONV_EVENT_FORK);
	event.parent.is_ancestry_only = !is_newborn;
	conv_spool_add(tasks->spool, &event);
	event.kind = CONV_EVENT_RENAME;
	if (!is_newborn)
		conv_spool_add(tasks->spool, &event);
}

/* A leader that has exited leaves its process to the other threads. */
static struct conv_traced_process *find_process(const struct conv_tasks *tasks, pid_t pid)
{
	const struct conv_task *leader = conv_tasks_find(tasks, pid);
	if (leader)
		return leader->process;
	conv_vector_for_each(task, &tasks->all) {
		if ((*task)->process->pid == pid)
			return (*task)->process;
	}
	return NULL;
}

static struct conv_traced_process *process_for(struct conv_tasks *tasks, pid_t tid,
					       const struct conv_proc_status *status)
{
	struct conv_traced_process *process =
		tid == status->pid ? NULL : find_process(tasks, status->pid);
	if (process)
		return process;
	process = take_spare(&tasks->spare_processes, sizeof(*process));
	if (!process)
		return NULL;
	process->pid = status->pid;
	process->parent_pid = status->parent_pid;
	memcpy(process->name, status->name, sizeof(process->name));
	tasks->report->processes++;
	return process;
}

struct conv_error *conv_tasks_add(struct conv_tasks *tasks, pid_t tid, bool is_newborn)
{
	struct conv_proc_status status;
	if (conv_tasks_find(tasks, tid) || !conv_proc_status(tid, &status) ||
	    status.tracer_pid == 0)
		return NULL;
	struct conv_task *task = take_spare(&tasks->spare_tasks, sizeof(*task));
	if (task)
		task->process = process_for(tasks, tid, &status);
	if (!task || !task->process) {
		free(task);
		return conv_error_no_memory();
	}
	task->tid = tid;
	task->process->thread_count++;
	size_t index = conv_vector_partition(&tasks->all, is_before, &tid);
	if (!conv_vector_insert(&tasks->all, index, task)) {
		destroy_task(task);
		return conv_error_no_memory();
	}
	if (is_newborn && tid != status.pid)
		conv_repair_watch(&task->repair);
	announce(tasks, task, is_newborn);
	return NULL;
}

void conv_tasks_remove(struct conv_tasks *tasks, pid_t tid)
{
	struct conv_task *task = conv_tasks_find(tasks, tid);
	if (!task)
		return;
	struct conv_event event = event_about(task->process, tid, CONV_EVENT_EXIT);
	conv_spool_add(tasks->spool, &event);

	size_t index = conv_vector_partition(&tasks->all, is_before, &tid);
	tasks->all.count--;
	memmove((void *)&tasks->all.items[index], (void *)&tasks->all.items[index + 1],
		(tasks->all.count - index) * sizeof(task));
	destroy_task(task);
}

static bool read_name(struct conv_traced_process *process)
{
	struct conv_proc_status status;
	if (!conv_proc_status(process->pid, &status) || strcmp(status.name, process->name) == 0)
		return false;
	memcpy(process->name, status.name, sizeof(process->name));
	return true;
}

void conv_tasks_exec(struct conv_tasks *tasks, pid_t pid, pid_t former_tid)
{
	struct conv_task *leader = conv_tasks_find(tasks, pid);
	if (!leader)
		return;
	if (former_tid != pid) {
		conv_tasks_remove(tasks, former_tid);
		conv_activity_deinit(&leader->activity);
		leader->activity = (struct conv_activity){ 0 };
	}
	struct conv_traced_process *process = leader->process;
	process->mappings.count = 0;
	read_name(process);
	struct conv_event event = event_about(process, pid, CONV_EVENT_EXEC);
	conv_spool_add(tasks->spool, &event);
}

void conv_tasks_check_name(struct conv_tasks *tasks, struct conv_traced_process *process,
			   uint64_t time_ns)
{
	if (!read_name(process))
		return;
	struct conv_event event = event_about(process, process->pid, CONV_EVENT_RENAME);
	event.moment.time = time_ns;
	conv_spool_add(tasks->spool, &event);
}
