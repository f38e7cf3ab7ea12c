#include "process/tree.h"

/* Beyond this, the gaps between a process's regions of generated code count as such code too. */
enum {
	GENERATED_REGIONS_KEPT_APART = 1024
};

void conv_tree_deinit(struct conv_tree *tree)
{
	conv_vector_for_each(process, &tree->processes)
		conv_vector_deinit(&(*process)->states);
	conv_vector_deinit(&tree->processes);
	if (tree->kernel)
		conv_vector_deinit(&tree->kernel->states);
	conv_vector_for_each(history, &tree->pid_histories)
		conv_vector_deinit(history);
	conv_vector_deinit(&tree->pid_histories);
	conv_table_deinit(&tree->history_by_pid);
	conv_vector_deinit(&tree->living);
	conv_modules_deinit(&tree->modules);
	conv_strings_deinit(&tree->names);
	conv_space_pool_deinit(&tree->spaces);
	conv_vector_deinit(&tree->copies);
	conv_arena_deinit(&tree->arena);
}

static struct conv_processes *history_of(const struct conv_tree *tree, uint32_t pid)
{
	uint64_t position = conv_table_get(&tree->history_by_pid, pid);
	return position ? &tree->pid_histories.items[position - 1] : NULL;
}

static struct conv_process *latest_with_pid(const struct conv_tree *tree, uint32_t pid)
{
	struct conv_processes *history = history_of(tree, pid);
	return history ? *conv_vector_last(history) : NULL;
}

static bool add_to_history(struct conv_tree *tree, struct conv_process *process)
{
	struct conv_processes *history = history_of(tree, process->pid);
	if (history)
		return conv_vector_push(history, process);
	if (!conv_vector_push(&tree->pid_histories, (struct conv_processes){ 0 }))
		return false;
	return conv_vector_push(conv_vector_last(&tree->pid_histories), process) &&
	       conv_table_set(&tree->history_by_pid, process->pid, tree->pid_histories.count);
}

static bool start_life(struct conv_process *process, uint32_t pid, struct conv_moment moment)
{
	process->pid = pid;
	process->parent_pid = CONV_PID_UNKNOWN;
	return conv_vector_push(&process->states, (struct conv_process_state){ .since = moment });
}

/* NULL if out of memory. */
static struct conv_process *add_process(struct conv_tree *tree, uint32_t pid,
					struct conv_moment moment)
{
	struct conv_process *process = conv_arena_allocate(&tree->arena, sizeof(*process));
	if (!process || !conv_vector_push(&tree->processes, process))
		return NULL;
	process->index = (uint32_t)(tree->processes.count - 1);
	return start_life(process, pid, moment) && add_to_history(tree, process) ? process : NULL;
}

static struct conv_process *kernel_of(struct conv_tree *tree)
{
	if (tree->kernel)
		return tree->kernel;
	struct conv_process *kernel = conv_arena_allocate(&tree->arena, sizeof(*kernel));
	if (kernel && start_life(kernel, CONV_PID_KERNEL, (struct conv_moment){ 0 }))
		tree->kernel = kernel;
	return tree->kernel;
}

static bool has_ended(const struct conv_process *process)
{
	return process->leader_exited && process->other_threads == 0;
}

/*
 * The process that a change is about, or NULL if out of memory. A leader that speaks after its
 * process has ended is a new process whose fork was not recorded.
 */
static struct conv_process *subject_of(struct conv_tree *tree, const struct conv_change *change)
{
	if (change->pid == CONV_PID_KERNEL)
		return kernel_of(tree);
	struct conv_process *process = latest_with_pid(tree, change->pid);
	bool is_reused = process && has_ended(process) &&
			 process->leader_exit_time < change->moment.time &&
			 change->tid == change->pid && change->kind != CONV_EVENT_EXIT;
	return process && !is_reused ? process : add_process(tree, change->pid, change->moment);
}

/* Keeps the present state for earlier samples, and returns a copy to change. NULL if no memory. */
static struct conv_process_state *begin_state(struct conv_process *process,
					      struct conv_moment moment)
{
	struct conv_process_state *present = conv_vector_last(&process->states);
	if (conv_moment_compare(moment, present->since) <= 0)
		return present;
	struct conv_process_state next = { moment, present->name, conv_space_share(&present->space),
					   present->moved_files };
	return conv_vector_push(&process->states, next) ? conv_vector_last(&process->states) : NULL;
}

static struct conv_error *map_region(struct conv_tree *tree, struct conv_process *process,
				     struct conv_moment moment, struct conv_region region)
{
	/* Filling a gap needs no new state, so memory follows replacements, not mappings. */
	struct conv_process_state *state = conv_vector_last(&process->states);
	if (conv_space_conflicts(&state->space, &region))
		state = begin_state(process, moment);
	if (!state ||
	    !conv_moved_files_update(&state->moved_files, &state->space, &region, &tree->arena))
		return conv_error_no_memory();
	return conv_space_map(&tree->spaces, &state->space, region);
}

/* Only samples without a pid need the list. */
static struct conv_error *note_life(struct conv_tree *tree, struct conv_process *process)
{
	if (!tree->merges_processes || process->is_among_living || process->pid >= CONV_PID_UNKNOWN)
		return NULL;
	process->is_among_living = true;
	return conv_vector_push(&tree->living, process) ? NULL : conv_error_no_memory();
}

/* Drops the ended ones on its way, or a long build would take time with the square of its size. */
static bool conflicts_with_a_live_process(struct conv_tree *tree, const struct conv_region *region)
{
	struct conv_processes *living = &tree->living;
	for (size_t i = living->count; i > 0; i--) {
		struct conv_process *process = living->items[i - 1];
		if (has_ended(process)) {
			process->is_among_living = false;
			living->items[i - 1] = *conv_vector_last(living);
			living->count--;
		} else if (conv_space_conflicts(&conv_vector_last(&process->states)->space,
						region)) {
			return true;
		}
	}
	return false;
}

/* The region's own process has it already, so any conflict that is left is with another. */
static struct conv_error *map_for_unknown_pid(struct conv_tree *tree, struct conv_moment moment,
					      struct conv_region region)
{
	struct conv_process *merged = latest_with_pid(tree, CONV_PID_UNKNOWN);
	if (!merged)
		merged = add_process(tree, CONV_PID_UNKNOWN, moment);
	if (!merged)
		return conv_error_no_memory();
	if (conv_space_conflicts(&conv_vector_last(&merged->states)->space, &region) &&
	    conflicts_with_a_live_process(tree, &region)) {
		CONV_TRY(conv_modules_add(&tree->modules, CONV_AMBIGUOUS_PATH, NULL,
					  &region.module));
		region.displacement = 0;
		region.moved = NULL;
	}
	return map_region(tree, merged, moment, region);
}

static struct conv_error *map_everywhere(struct conv_tree *tree, struct conv_process *process,
					 struct conv_moment moment, struct conv_region region)
{
	CONV_TRY(map_region(tree, process, moment, region));
	if (!tree->merges_processes || process == tree->kernel || process->pid == CONV_PID_UNKNOWN)
		return NULL;
	return map_for_unknown_pid(tree, moment, region);
}

/* Libraries do not count, since a program may load and unload them any number of times. */
static bool is_unidentified_file(const struct conv_tree *tree, const struct conv_module *module)
{
	return module && !module->is_anonymous && !strstr(module->path, ".so") &&
	       conv_module_build(&tree->modules, module).build_id.size == 0;
}

/* A runtime maps this file only so that the recording says where it is. */
static void note_jitdump(struct conv_process *process, const struct conv_change *change)
{
	const struct conv_module *module = change->map.module;
	if (module && module != process->jitdump && conv_ends_with(module->path, ".dump") &&
	    conv_starts_with(conv_file_name(module->path), "jit-")) {
		process->jitdump = module;
		process->jitdump_mapped_at = change->moment.time;
	}
}

static struct conv_error *apply_map(struct conv_tree *tree, struct conv_process *process,
				    const struct conv_change *change)
{
	struct conv_region region = {
		.start = change->map.start,
		.end = change->map.end,
		.displacement = change->map.displacement,
		.mapped_at = change->moment.time,
		.module = change->map.module,
	};
	note_jitdump(process, change);
	process->code_regions++;
	bool is_unidentified = is_unidentified_file(tree, region.module);
	process->unidentified_regions += is_unidentified;
	if (is_unidentified && process->unidentified_regions > CONV_FLOOD_SIZE) {
		CONV_TRY(conv_modules_add(&tree->modules, CONV_ANONYMOUS_PATH, NULL,
					  &region.module));
		region.displacement = 0;
	}
	const struct conv_space *space = &conv_vector_last(&process->states)->space;
	tree->copies.count = 0;
	if (region.module && process != tree->kernel)
		CONV_TRY(conv_find_copies(&tree->modules, space, &region,
					  process->generated_regions, &tree->copies));
	if (region.module && region.module->is_anonymous) {
		process->generated_regions++;
		if (process->generated_regions > GENERATED_REGIONS_KEPT_APART)
			conv_space_bridge(space, &region);
	}
	const struct conv_region *first = tree->copies.items;
	if (tree->copies.count != 1 || first->start != region.start || first->end != region.end)
		CONV_TRY(map_everywhere(tree, process, change->moment, region));
	conv_vector_for_each(copy, &tree->copies)
		CONV_TRY(map_everywhere(tree, process, change->moment, *copy));
	return NULL;
}

static struct conv_error *apply_name(struct conv_process *process, const struct conv_change *change)
{
	bool is_exec = change->kind == CONV_EVENT_EXEC;
	struct conv_process_state *state = conv_vector_last(&process->states);
	if (!is_exec && (change->tid != change->pid || state->name == change->name))
		return NULL;
	if (is_exec || state->name)
		state = begin_state(process, change->moment);
	if (!state)
		return conv_error_no_memory();
	state->name = change->name;
	if (is_exec && !process->exec_seen) {
		process->exec_seen = true;
		process->first_exec = change->moment;
	}
	if (is_exec) {
		state->space = (struct conv_space){ 0 };
		state->moved_files = NULL;
		process->unidentified_regions = 0;
		process->leader_exited = false;
		process->other_threads = 0;
	}
	return NULL;
}

static void apply_exit(struct conv_process *process, const struct conv_change *change)
{
	if (change->tid == change->pid) {
		process->leader_exited = true;
		process->leader_exit_time = change->moment.time;
	} else if (process->other_threads > 0) {
		process->other_threads--;
	}
	if (process->parent_pid == CONV_PID_UNKNOWN && change->parent.pid != change->pid)
		process->parent_pid = change->parent.pid;
}

/* Without times to order them, a child's own records can come before its fork. */
static bool awaits_fork(const struct conv_process *process, struct conv_moment moment)
{
	return process && !process->fork_seen && !process->leader_exited &&
	       process->states.items[0].since.time >= moment.time;
}

static struct conv_error *apply_fork(struct conv_tree *tree, const struct conv_change *change)
{
	struct conv_process *parent = latest_with_pid(tree, change->parent.pid);
	struct conv_process *child = latest_with_pid(tree, change->pid);
	if (!awaits_fork(child, change->moment))
		child = add_process(tree, change->pid, change->moment);
	if (!child)
		return conv_error_no_memory();
	CONV_TRY(note_life(tree, child));
	child->fork_seen = true;
	child->parent_pid = change->parent.pid;
	if (!parent)
		return NULL;
	if (parent->index < child->index)
		child->parent = parent;

	struct conv_process_state *inherited = conv_vector_last(&parent->states);
	struct conv_process_state *first = &child->states.items[0];
	if (!first->name)
		first->name = inherited->name;
	if (!first->space.root && !change->parent.is_ancestry_only) {
		first->space = conv_space_share(&inherited->space);
		first->moved_files = inherited->moved_files;
	}
	return NULL;
}

struct conv_error *conv_tree_apply(struct conv_tree *tree, const struct conv_change *change)
{
	if (change->kind == CONV_EVENT_FORK && change->parent.pid != change->pid)
		return apply_fork(tree, change);
	struct conv_process *process = subject_of(tree, change);
	if (!process)
		return conv_error_no_memory();

	CONV_TRY(note_life(tree, process));
	switch (change->kind) {
	case CONV_EVENT_MAP:
		return apply_map(tree, process, change);
	case CONV_EVENT_EXEC:
	case CONV_EVENT_RENAME:
		return apply_name(process, change);
	case CONV_EVENT_FORK:
		process->other_threads++;
		return NULL;
	case CONV_EVENT_EXIT:
		apply_exit(process, change);
		return NULL;
	default:
		return NULL;
	}
}

static bool state_began_by(const void *item, const void *key)
{
	const struct conv_process_state *state = item;
	return conv_moment_compare(state->since, *(const struct conv_moment *)key) <= 0;
}

static bool process_began_by(const void *item, const void *key)
{
	const struct conv_process *process = *(struct conv_process *const *)item;
	return state_began_by(process->states.items, key);
}

/* Clocks differ a little between CPUs, so a moment before the first state gets the first state. */
static const struct conv_process_state *state_at(const struct conv_process *process,
						 struct conv_moment moment)
{
	/* Even a search of one state would wait for it to come from memory. */
	if (process->states.count == 1)
		return process->states.items;
	size_t begun = conv_vector_partition(&process->states, state_began_by, &moment);
	return &process->states.items[begun > 0 ? begun - 1 : 0];
}

bool conv_tree_has_pid(const struct conv_tree *tree, uint32_t pid)
{
	return history_of(tree, pid) != NULL;
}

struct conv_error *conv_tree_view(struct conv_tree *tree, uint32_t pid, struct conv_moment moment,
				  struct conv_view *view)
{
	const struct conv_processes *history = history_of(tree, pid);
	if (history && history->count == 1) {
		view->process = history->items[0];
	} else if (history) {
		size_t begun = conv_vector_partition(history, process_began_by, &moment);
		view->process = history->items[begun > 0 ? begun - 1 : 0];
	} else if (tree->is_frozen) {
		return conv_error_create(
			CONV_IO,
			"the recording changed while it was being read; try again once nothing is writing to it");
	} else {
		view->process = add_process(tree, pid, moment);
		if (!view->process)
			return conv_error_no_memory();
	}
	view->state = state_at(view->process, moment);
	view->kernel = tree->kernel ? &state_at(tree->kernel, moment)->space : NULL;
	view->time = moment.time;
	return NULL;
}

bool conv_view_is_last(const struct conv_tree *tree, const struct conv_view *view)
{
	const struct conv_processes *history = history_of(tree, view->process->pid);
	return history && *conv_vector_last(history) == view->process &&
	       view->state == conv_vector_last(&view->process->states) &&
	       (!tree->kernel || view->kernel == &conv_vector_last(&tree->kernel->states)->space);
}

struct conv_region conv_view_find(const struct conv_view *view, uint64_t runtime_addr)
{
	struct conv_region own = conv_space_find(&view->state->space, runtime_addr, view->time);
	if (view->state->moved_files && !own.moved)
		own.moved = conv_moved_variant(view->state->moved_files, own.module);
	if (own.module || !view->kernel)
		return own;
	struct conv_region shared = conv_space_find(view->kernel, runtime_addr, view->time);
	shared.start = CONV_MAX(shared.start, own.start);
	shared.end = CONV_MIN(shared.end, own.end);
	return shared;
}
