#include "count/filter.h"

/* The kernel keeps this much of a process's name. */
enum {
	NAME_LENGTH_KEPT = 15
};

void conv_filter_run_deinit(struct conv_filter_run *run)
{
	conv_vector_deinit(&run->passes_by_pid);
}

static bool has_pid(const struct conv_filter *filter, uint32_t pid)
{
	for (size_t i = 0; i < filter->pid_count; i++) {
		if (filter->pids[i] == pid)
			return true;
	}
	return false;
}

/* Parents come before their children in the tree, so each process is decided once. */
static struct conv_error *test_pid(struct conv_filter_run *run, const struct conv_tree *tree,
				   const struct conv_process *sampled, bool *passes)
{
	const struct conv_filter *filter = run->filter;
	while (run->passes_by_pid.count <= sampled->index) {
		const struct conv_process *process =
			tree->processes.items[run->passes_by_pid.count];
		bool parent_passes = process->parent
					     ? run->passes_by_pid.items[process->parent->index]
					     : has_pid(filter, process->parent_pid);
		bool verdict = has_pid(filter, process->pid) ||
			       (parent_passes && !filter->excludes_descendants);
		if (!conv_vector_push(&run->passes_by_pid, verdict))
			return conv_error_no_memory();
	}
	*passes = run->passes_by_pid.items[sampled->index];
	return NULL;
}

static bool has_name(const struct conv_filter *filter, const char *name)
{
	for (size_t i = 0; name && i < filter->name_count; i++) {
		const char *wanted = filter->names[i];
		if (strcmp(wanted, name) == 0 ||
		    (strlen(name) == NAME_LENGTH_KEPT && conv_starts_with(wanted, name)))
			return true;
	}
	return false;
}

static uint64_t time_of(const struct conv_filter_run *run, struct conv_time_bound bound)
{
	return conv_saturating_add(bound.time_ns, bound.is_relative ? run->first_time_ns : 0);
}

static bool is_in_time(struct conv_filter_run *run, uint64_t time_ns)
{
	const struct conv_filter *filter = run->filter;
	return (!filter->start.is_set || time_ns >= time_of(run, filter->start)) &&
	       (!filter->end.is_set || time_ns <= time_of(run, filter->end));
}

static struct conv_error *lacks(const struct conv_filter_run *run, const char *field)
{
	return conv_error_create(
		CONV_UNSUPPORTED,
		"%s: its samples have no %s to filter by; give the perf.data itself, "
		"or text from `perf script -F +pid,+time --show-task-events`",
		run->recording, field);
}

struct conv_error *conv_filter_test(struct conv_filter_run *run, const struct conv_tree *tree,
				    const struct conv_event *event, const struct conv_view *view,
				    bool *passes)
{
	const struct conv_filter *filter = run->filter;
	*passes = true;
	if (filter->start.is_set || filter->end.is_set) {
		if (event->sample.time_ns == 0)
			return lacks(run, "time");
		if (run->first_time_ns == 0)
			run->first_time_ns = event->sample.time_ns;
		*passes = is_in_time(run, event->sample.time_ns);
	}
	if (*passes && filter->name_count > 0) {
		const char *name = view->state->name ? view->state->name : event->name;
		run->used_thread_names |= name && name == event->name;
		if (!name && event->pid == CONV_PID_UNKNOWN)
			return lacks(run, "process name");
		*passes = has_name(filter, name);
	}
	if (*passes && filter->pid_count > 0) {
		if (event->pid == CONV_PID_UNKNOWN)
			return lacks(run, "pid");
		return test_pid(run, tree, view->process, passes);
	}
	return NULL;
}
