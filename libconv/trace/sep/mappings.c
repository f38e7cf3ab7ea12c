#include "trace/sep/mappings.h"

#include <inttypes.h>

#include "base/numbers.h"

/* Limits the slices of a process to this many per module, on average. Real ones have under 2. */
enum {
	SLICES_PER_MODULE_MAX = 64
};

/* A module's share of a range of addresses in which no module starts or ends. */
struct slice {
	uint64_t start;
	uint64_t end;
	const struct conv_sep_module *module;
};

struct slices CONV_VECTOR_OF(struct slice);

struct conv_error *conv_sep_changes_add(struct conv_sep_changes *changes, struct conv_event event)
{
	event.moment.position = changes->count + 1;
	return conv_vector_push(changes, event) ? NULL : conv_error_no_memory();
}

/* Records at address 0 only name something: a kernel thread, or a kernel that hides its place. */
static bool is_mapping(const struct conv_sep_module *module)
{
	return module->runtime_addr != 0 && module->size > 0;
}

static uint64_t end_of(const struct conv_sep_module *module)
{
	return conv_saturating_add(module->runtime_addr, module->size);
}

/* Every address at which a module starts or ends, once, rising. */
static struct conv_error *find_edges(const struct conv_sep_space *space, struct conv_numbers *edges)
{
	for (size_t i = 0; i < space->module_count; i++) {
		const struct conv_sep_module *module = &space->modules[i];
		if (!conv_vector_push(edges, module->runtime_addr) ||
		    !conv_vector_push(edges, end_of(module)))
			return conv_error_no_memory();
	}
	conv_numbers_settle(edges);
	return NULL;
}

static struct conv_error *cut_slices(const struct conv_trace *trace,
				     const struct conv_sep_space *space, struct slices *slices)
{
	CONV_AUTO_VECTOR struct conv_numbers edges = { 0 };
	CONV_TRY(find_edges(space, &edges));
	for (size_t i = 0; i < space->module_count; i++) {
		const struct conv_sep_module *module = &space->modules[i];
		if (!is_mapping(module))
			continue;
		size_t edge = conv_numbers_below(&edges, module->runtime_addr);
		for (; edge + 1 < edges.count && edges.items[edge] < end_of(module); edge++) {
			struct slice slice = { edges.items[edge], edges.items[edge + 1], module };
			if (!conv_vector_push(slices, slice))
				return conv_error_no_memory();
		}
		if (slices->count > SLICES_PER_MODULE_MAX * space->module_count)
			return conv_error_create(
				CONV_LIMIT,
				"%s: the modules of process %" PRIu32 " overlap in more than %d "
				"places each; record a shorter run",
				trace->info.name, module->pid, SLICES_PER_MODULE_MAX);
	}
	return NULL;
}

/* Within one range, each slice takes precedence over those before it. */
static int compare_slices(const void *left, const void *right)
{
	const struct slice *a = left;
	const struct slice *b = right;
	if (a->start != b->start)
		return CONV_COMPARE(a->start, b->start);
	if (a->module->unloaded_ns != b->module->unloaded_ns)
		return CONV_COMPARE(b->module->unloaded_ns, a->module->unloaded_ns);
	return CONV_COMPARE(a->module, b->module);
}

/* A slice without a module is a gap. */
static struct conv_error *add_map(struct conv_sep_changes *changes,
				  const struct conv_sep_space *space, struct slice slice,
				  uint64_t time)
{
	const struct conv_sep_module *module = slice.module;
	if (time > space->last_ns || (!module && (time == 0 || time > space->last_sample_ns)))
		return NULL;
	struct conv_event event = {
		.kind = CONV_EVENT_MAP,
		.pid = space->modules->pid,
		.tid = space->modules->pid,
		.moment.time = time,
	};
	event.map = (struct conv_map){
		.runtime_addr = slice.start,
		.size = slice.end - slice.start,
		.file_offset =
			module ? module->file_offset + (slice.start - module->runtime_addr) : 0,
		.executable = true,
		.path = module && module->path ? module->path : CONV_UNKNOWN_PATH,
	};
	return conv_sep_changes_add(changes, event);
}

/*
 * Goes back in time through the slices of one range. Seen that way, a module appears when it is
 * unloaded and hides all others until it is loaded, so they form a stack. The stack takes the place
 * of the slices already passed.
 */
static struct conv_error *add_range(struct conv_sep_changes *changes,
				    const struct conv_sep_space *space, struct slice *slices,
				    size_t count)
{
	struct slice shown = slices[0];
	size_t depth = 0;
	size_t next = 0;
	for (uint64_t until = CONV_SEP_NEVER;;) {
		while (next < count && slices[next].module->unloaded_ns >= until)
			slices[depth++] = slices[next++];
		while (depth > 0 && slices[depth - 1].module->loaded_ns > until)
			depth--;
		shown.module = depth > 0 ? slices[depth - 1].module : NULL;

		uint64_t since = shown.module ? shown.module->loaded_ns : 0;
		if (next < count)
			since = CONV_MAX(since, slices[next].module->unloaded_ns + 1);
		CONV_TRY(add_map(changes, space, shown, since));
		if (since == 0)
			return NULL;
		until = since - 1;
	}
}

struct conv_error *conv_sep_mappings_add(struct conv_sep_changes *changes,
					 const struct conv_trace *trace,
					 const struct conv_sep_space *space)
{
	CONV_AUTO_VECTOR struct slices slices = { 0 };
	CONV_TRY(cut_slices(trace, space, &slices));
	conv_vector_sort(&slices, compare_slices);
	for (size_t first = 0, end = 0; first < slices.count; first = end) {
		while (end < slices.count && slices.items[end].start == slices.items[first].start)
			end++;
		CONV_TRY(add_range(changes, space, &slices.items[first], end - first));
	}
	return NULL;
}
