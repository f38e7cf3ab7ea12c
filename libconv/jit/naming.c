#include "jit/naming.h"

#include "jit/sources.h"

/* Bounds the work for a long chain of forks. */
enum {
	GENERATIONS_MAX = 64
};

struct naming {
	struct conv_jit_account *account;
	struct conv_tree *tree;
	const struct conv_log *log;
	struct conv_table samples_by_name;	       /* by its number */
	struct conv_table samples_by_process_and_name; /* the index in the high half */
};

static void naming_deinit(struct naming *naming)
{
	conv_table_deinit(&naming->samples_by_name);
	conv_table_deinit(&naming->samples_by_process_and_name);
}

/* NULL if out of memory. */
static const char *read_name(struct naming *naming, struct conv_jit_file *file,
			     enum conv_jit_format format, uint64_t offset)
{
	struct conv_cursor bytes = conv_jit_file_peek(file, offset);
	const char *text = (const char *)bytes.next;
	size_t length = strnlen(text, CONV_MIN(bytes.left, (size_t)CONV_JIT_NAME_MAX));
	if (format == CONV_JIT_PERF_MAP) {
		const char *newline = memchr(text, '\n', length);
		if (newline)
			length = (size_t)(newline - text);
		if (length > 0 && text[length - 1] == '\r')
			length--;
	}
	return conv_strings_intern(&naming->account->names, text, length);
}

static bool count_named(struct naming *naming, const struct conv_jit_hit *hit, const char *name)
{
	uint64_t number = conv_strings_number(name);
	return conv_table_add(&naming->samples_by_name, number, hit->samples) &&
	       conv_table_add(&naming->samples_by_process_and_name,
			      (uint64_t)hit->process << 32 | number, hit->samples);
}

static int compare_name_offsets(const void *left, const void *right)
{
	const struct conv_jit_hit *a = left;
	const struct conv_jit_hit *b = right;
	return CONV_COMPARE(a->name_offset, b->name_offset);
}

/* Leaves the hits without a name. Sorted, they come first, and the file is read forwards. */
static struct conv_error *take_named(struct naming *naming, struct conv_jit_reading *reading,
				     enum conv_jit_format format)
{
	conv_vector_sort(reading->hits, compare_name_offsets);
	size_t unnamed = 0;
	uint64_t offset = 0;
	const char *name = NULL;
	conv_vector_for_each(hit, reading->hits) {
		if (hit->name_offset == 0) {
			unnamed++;
			continue;
		}
		if (hit->name_offset != offset)
			name = read_name(naming, &reading->file, format, hit->name_offset);
		offset = hit->name_offset;
		if (!name || !count_named(naming, hit, name))
			return conv_error_no_memory();
	}
	reading->hits->count = unnamed;
	return NULL;
}

static struct conv_error *consult(struct naming *naming, const struct conv_process *process,
				  enum conv_jit_format format)
{
	struct conv_jit_process *row = &naming->account->processes.items[process->index];
	struct conv_jit_source *source = &row->sources[format];
	CONV_TRY(conv_jit_find_source(naming->account, process, format, naming->log));
	if (!source->path)
		return NULL;

	struct conv_jit_reading reading = { .hits = &row->hits,
					    .begun_ns = process->jitdump_mapped_at };
	struct conv_error *error = conv_jit_file_open(&reading.file, source->path, naming->log);
	if (error && conv_error_kind(error) != CONV_NO_MEMORY) {
		conv_warn_error(naming->log, error);
		return NULL;
	}
	if (!error)
		error = format == CONV_JIT_DUMP ? conv_jit_read_dump(&reading)
						: conv_jit_read_perf_map(&reading);
	if (!error)
		error = take_named(naming, &reading, format);
	conv_jit_file_close(&reading.file);
	source->was_read = true;
	source->regions = reading.regions;
	source->is_by_time = reading.is_by_time;
	/* A runtime that writes both files lists the same code in each. */
	row->share.regions = CONV_MAX(row->share.regions, reading.regions);
	return error;
}

/* A child sees its parent's code as it was at the fork. */
static struct conv_error *pass_to_parent(struct naming *naming, const struct conv_process *child)
{
	struct conv_jit_process *rows = naming->account->processes.items;
	struct conv_moment birth = child->states.items[0].since;
	struct conv_view parent;
	CONV_TRY(conv_tree_view(naming->tree, child->parent->pid, birth, &parent));
	conv_vector_for_each(hit, &rows[child->index].hits) {
		if (hit->follows_exec || hit->generations == GENERATIONS_MAX)
			continue;
		const struct conv_module *module =
			conv_view_find(&parent, hit->runtime_addr).module;
		if (!module || !module->is_anonymous)
			continue;
		hit->generations++;
		hit->follows_exec = conv_process_has_execed(child->parent, birth);
		/* A child that is older than the recording has no time of birth. */
		if (birth.time > 0)
			hit->time_ns = birth.time;
		if (!conv_vector_push(&rows[child->parent->index].hits, *hit))
			return conv_error_no_memory();
	}
	return NULL;
}

static int compare_functions(const void *left, const void *right)
{
	const struct conv_jit_function *a = left;
	const struct conv_jit_function *b = right;
	return a->samples != b->samples ? CONV_COMPARE(b->samples, a->samples)
					: strcmp(a->name, b->name);
}

/* Fills `share`, or if that is NULL the share of the process in each key. */
static struct conv_error *list_functions(struct conv_jit_account *account,
					 const struct conv_table *samples,
					 struct conv_jit_share *share)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(samples, &entries))
		return conv_error_no_memory();
	conv_vector_for_each(entry, &entries) {
		struct conv_jit_share *owner =
			share ? share : &account->processes.items[entry->key >> 32].share;
		struct conv_jit_function function = {
			account->names.all.items[(uint32_t)entry->key], entry->value
		};
		conv_accumulate(&owner->named_samples, function.samples);
		if (!conv_vector_push(&owner->functions, function))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_jit_name_hits(struct conv_jit_account *account, struct conv_tree *tree,
				      const struct conv_log *log)
{
	CONV_CLEANUP(naming_deinit) struct naming naming = { .account = account,
							     .tree = tree,
							     .log = log };
	/* Children come after their parents, so going backwards reads each file once. */
	for (size_t i = account->processes.count; i > 0; i--) {
		const struct conv_process *process = tree->processes.items[i - 1];
		struct conv_jit_hits *hits = &account->processes.items[i - 1].hits;
		for (enum conv_jit_format format = 0;
		     format < CONV_JIT_FORMAT_COUNT && hits->count > 0; format++)
			CONV_TRY(consult(&naming, process, format));
		if (process->parent && hits->count > 0)
			CONV_TRY(pass_to_parent(&naming, process));
		conv_vector_deinit(hits);
	}
	CONV_TRY(list_functions(account, &naming.samples_by_name, &account->total));
	CONV_TRY(list_functions(account, &naming.samples_by_process_and_name, NULL));
	conv_vector_sort(&account->total.functions, compare_functions);
	conv_vector_for_each(row, &account->processes)
		conv_vector_sort(&row->share.functions, compare_functions);
	return NULL;
}
