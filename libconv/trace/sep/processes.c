#include "trace/sep/processes.h"

struct process {
	struct conv_sep_space space;
	uint32_t pid;
	uint32_t parent_pid; /* 0 if not recorded */
	uint64_t start_ns;
	const char *name; /* or NULL */
	bool reuses_pid;
	bool is_real;
	bool is_introduced;
};

struct family {
	CONV_VECTOR(struct process) processes;
	struct conv_table first_by_pid; /* to index in `processes`, plus one */
};

static void family_deinit(struct family *family)
{
	conv_vector_deinit(&family->processes);
	conv_table_deinit(&family->first_by_pid);
}

/* On Windows a parent has a record of its child's program too, but a later one than its own. */
static const char *name_of(const struct conv_sep_space *space)
{
	for (size_t i = 0; i < space->module_count; i++) {
		if (space->modules[i].is_program)
			return space->modules[i].name;
	}
	return space->modules->begins_process ? space->modules->name : NULL;
}

/*
 * On Linux a thread that exits leaves the same records as a process that does. Only samples or
 * children then show that it was a process.
 */
static void describe(struct process *process, const struct conv_sep_activity *activity)
{
	const struct conv_sep_space *space = &process->space;
	process->name = name_of(space);
	process->is_real = activity != NULL;
	for (size_t i = 0; i < space->module_count; i++) {
		const struct conv_sep_module *module = &space->modules[i];
		if (process->parent_pid == 0 && module->parent_pid != module->pid)
			process->parent_pid = module->parent_pid;
		if (module->unloaded_ns == CONV_SEP_NEVER || module->loaded_ns > 0)
			process->is_real = true;
	}
	if (activity) {
		process->space.last_sample_ns = activity->last_ns;
		/* A process runs in the kernel before its program is loaded. */
		if (!process->reuses_pid)
			process->start_ns = CONV_MIN(process->start_ns, activity->first_ns);
	}
	if (process->pid == CONV_PID_KERNEL)
		process->space.last_sample_ns = CONV_SEP_NEVER;
}

/* Only Windows says when a process began, so only there does a reused pid show. */
static struct conv_error *assign_module(struct family *family, const struct conv_sep_module *module)
{
	struct process *last =
		family->processes.count ? conv_vector_last(&family->processes) : NULL;
	bool has_same_pid = last && last->pid == module->pid;
	if (has_same_pid) {
		bool is_new = module->begins_process && module->loaded_ns > last->start_ns;
		if (!is_new || module->pid == CONV_PID_KERNEL) {
			last->space.module_count++;
			return NULL;
		}
		last->space.last_ns = module->loaded_ns - 1;
	}
	struct process process = {
		.space = { .modules = module, .module_count = 1, .last_ns = CONV_SEP_NEVER },
		.pid = module->pid,
		.start_ns = module->loaded_ns,
		.reuses_pid = has_same_pid,
	};
	if (!conv_vector_push(&family->processes, process))
		return conv_error_no_memory();
	if (!has_same_pid &&
	    !conv_table_set(&family->first_by_pid, module->pid, family->processes.count))
		return conv_error_no_memory();
	return NULL;
}

static struct process *parent_of(const struct family *family, const struct process *child)
{
	uint64_t position = conv_table_get(&family->first_by_pid, child->parent_pid);
	return child->parent_pid && position ? &family->processes.items[position - 1] : NULL;
}

static struct conv_error *introduce(const struct process *process, struct conv_sep_changes *changes)
{
	struct conv_event event = {
		.pid = process->pid,
		.tid = process->pid,
	};
	if (process->reuses_pid) {
		/* The earlier owner of the pid has to have ended. */
		event.kind = CONV_EVENT_EXIT;
		event.moment.time = process->start_ns - 1;
		event.parent.pid = process->pid;
		event.parent.tid = process->pid;
		CONV_TRY(conv_sep_changes_add(changes, event));
	}
	event.moment.time = process->start_ns;
	if (process->parent_pid != 0) {
		event.kind = CONV_EVENT_FORK;
		event.parent.pid = process->parent_pid;
		event.parent.tid = process->parent_pid;
		event.parent.is_ancestry_only = true;
		CONV_TRY(conv_sep_changes_add(changes, event));
	}
	if (!process->name)
		return NULL;
	event.kind = CONV_EVENT_RENAME;
	event.name = process->name;
	return conv_sep_changes_add(changes, event);
}

/* Many processes have no time of birth, so it is their order that puts parents first. */
static struct conv_error *introduce_with_ancestors(const struct family *family,
						   struct process *process,
						   struct conv_sep_changes *changes)
{
	CONV_AUTO_VECTOR CONV_VECTOR(const struct process *) line = { 0 };
	for (; process && !process->is_introduced; process = parent_of(family, process)) {
		process->is_introduced = true;
		if (!conv_vector_push(&line, process))
			return conv_error_no_memory();
	}
	while (line.count > 0)
		CONV_TRY(introduce(line.items[--line.count], changes));
	return NULL;
}

static int compare_moments(const void *left, const void *right)
{
	const struct conv_event *a = left;
	const struct conv_event *b = right;
	return conv_moment_compare(a->moment, b->moment);
}

struct conv_error *conv_sep_processes_describe(const struct conv_trace *trace,
					       const struct conv_sep_modules *modules,
					       const struct conv_sep_samples *samples,
					       struct conv_sep_changes *changes)
{
	CONV_CLEANUP(family_deinit) struct family family = { 0 };
	conv_vector_for_each(module, modules)
		CONV_TRY(assign_module(&family, module));
	conv_vector_for_each(process, &family.processes) {
		describe(process, conv_sep_activity_of(samples, process->pid));
		/* The shared modules belong to no process. */
		process->is_introduced = process->pid == CONV_PID_KERNEL;
	}
	conv_vector_for_each(process, &family.processes) {
		if (process->is_real)
			CONV_TRY(introduce_with_ancestors(&family, process, changes));
	}
	conv_vector_for_each(process, &family.processes) {
		if (process->is_introduced)
			CONV_TRY(conv_sep_mappings_add(changes, trace, &process->space));
	}
	conv_vector_sort(changes, compare_moments);
	return NULL;
}
