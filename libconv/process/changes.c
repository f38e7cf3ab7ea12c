#include "process/changes.h"

static struct conv_error *describe_map(struct conv_tree *tree, const struct conv_map *map,
				       struct conv_change *change)
{
	change->map.start = map->runtime_addr;
	change->map.end = conv_saturating_add(map->runtime_addr, map->size);
	if (strcmp(map->path, CONV_UNKNOWN_PATH) == 0)
		return NULL;
	CONV_TRY(conv_modules_add_mapped(&tree->modules, map, &change->map.module));
	change->map.displacement = map->runtime_addr - map->file_offset;

	if (change->map.module->is_anonymous) {
		/* No offsets matter, which lets any number of overlapping regions join up. */
		change->map.displacement = 0;
	} else if (conv_module_is_kernel(change->map.module) &&
		   map->file_offset - map->runtime_addr < map->size) {
		/* Its "offset" is the address of a symbol; old perf starts the mapping at 0. */
		change->map.displacement = map->file_offset;
		change->map.start = map->file_offset;
	} else if (conv_starts_with(map->path, "[")) {
		/* The vdso and its like have no file; some kernels put their address here. */
		change->map.displacement = map->runtime_addr;
	}
	return NULL;
}

struct conv_error *conv_changes_add(struct conv_changes *changes, struct conv_tree *tree,
				    const struct conv_event *event)
{
	struct conv_change change = {
		.moment = event->moment,
		.kind = event->kind,
		.pid = event->pid,
		.tid = event->tid,
	};
	switch (event->kind) {
	case CONV_EVENT_BUILD_ID:
		return conv_modules_list_build(&tree->modules, event->map.path,
					       event->map.build_id);
	case CONV_EVENT_MAP:
		/* No code runs in data; making it executable gives a new record. */
		if (!event->map.executable)
			return NULL;
		CONV_TRY(describe_map(tree, &event->map, &change));
		break;
	case CONV_EVENT_EXEC:
	case CONV_EVENT_RENAME:
		change.name = conv_strings_intern(&tree->names, event->name, strlen(event->name));
		if (!change.name)
			return conv_error_no_memory();
		break;
	case CONV_EVENT_FORK:
	case CONV_EVENT_EXIT:
		change.parent.pid = event->parent.pid;
		change.parent.is_ancestry_only = event->parent.is_ancestry_only;
		break;
	default:
		return NULL;
	}
	return conv_vector_push(changes, change) ? NULL : conv_error_no_memory();
}

static int compare_moments(const void *left, const void *right)
{
	const struct conv_change *a = left;
	const struct conv_change *b = right;
	return conv_moment_compare(a->moment, b->moment);
}

/* They usually are, and sorting millions takes memory of its own. */
static bool are_in_order(const struct conv_changes *changes)
{
	for (size_t i = 1; i < changes->count; i++) {
		if (compare_moments(&changes->items[i - 1], &changes->items[i]) > 0)
			return false;
	}
	return true;
}

struct conv_error *conv_changes_apply(struct conv_changes *changes, struct conv_tree *tree)
{
	if (!are_in_order(changes))
		conv_vector_sort(changes, compare_moments);
	conv_vector_for_each(change, changes)
		CONV_TRY(conv_tree_apply(tree, change));
	conv_vector_deinit(changes);
	return NULL;
}
