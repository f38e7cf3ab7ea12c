#include "trace/sep/modules.h"

enum {
	MODULE_PID = 0x08,
	MODULE_LOAD_TIME = 0x10,
	MODULE_LENGTH = 0x28,
	MODULE_ADDRESS = 0x30,
	MODULE_FLAGS = 0x40,
	MODULE_PARENT = 0x44,
	MODULE_UNLOAD_TIME = 0x48,
	MODULE_PATH = 0x50,
	MODULE_NAME = 0x58,
	MODULE_FILE_OFFSET = 0x68,
	MODULE_RECORD_SIZE = 144,
};

enum {
	FLAG_PROGRAM = 0x1,
	FLAGS_GLOBAL = 0x2 | 0x80, /* Linux's and Windows' */
	FLAG_FIRST_OF_PROCESS = 0x200,
};

static struct conv_error *read_module(struct conv_sep_file *file, struct conv_cursor record,
				      struct conv_sep_module *module)
{
	uint32_t flags = conv_sep_u32(record, MODULE_FLAGS);
	uint32_t pid = conv_sep_u32(record, MODULE_PID);
	module->pid = pid == 0 && (flags & FLAGS_GLOBAL) ? CONV_PID_KERNEL : pid;
	module->parent_pid = conv_sep_u32(record, MODULE_PARENT);
	module->is_program = flags & FLAG_PROGRAM;
	module->begins_process = flags & FLAG_FIRST_OF_PROCESS;
	module->loaded_ns = conv_sep_time_ns(file, conv_sep_u64(record, MODULE_LOAD_TIME));
	module->unloaded_ns = conv_sep_time_ns(file, conv_sep_u64(record, MODULE_UNLOAD_TIME));
	module->runtime_addr = conv_sep_u64(record, MODULE_ADDRESS);
	module->size = conv_sep_u64(record, MODULE_LENGTH);
	module->file_offset = conv_sep_u64(record, MODULE_FILE_OFFSET);
	CONV_TRY(conv_sep_text_request(file, conv_sep_u64(record, MODULE_PATH), &module->path));
	return conv_sep_text_request(file, conv_sep_u64(record, MODULE_NAME), &module->name);
}

static int compare_modules(const void *left, const void *right)
{
	const struct conv_sep_module *a = left;
	const struct conv_sep_module *b = right;
	if (a->pid != b->pid)
		return CONV_COMPARE(a->pid, b->pid);
	if (a->loaded_ns != b->loaded_ns)
		return CONV_COMPARE(a->loaded_ns, b->loaded_ns);
	return CONV_COMPARE(a->index, b->index);
}

static void warn_of_lost_paths(const struct conv_trace *trace,
			       const struct conv_sep_modules *modules)
{
	size_t count = 0;
	conv_vector_for_each(module, modules)
		count += !module->path && module->size > 0;
	if (count > 0)
		conv_warn(
			trace->log, CONV_DAMAGED,
			"%s: the path of %zu module%s cannot be read; samples there count for none",
			trace->info.name, count, conv_plural(count));
}

struct conv_error *conv_sep_modules_read(struct conv_sep_file *file,
					 struct conv_sep_modules *modules)
{
	struct conv_cursor section;
	CONV_TRY(conv_sep_section_peek(file, file->modules, &section));
	uint64_t count = file->modules.record_count;
	if (section.overrun || conv_saturating_multiply(count, MODULE_RECORD_SIZE) != section.left)
		return conv_sep_damaged(file, "list of modules", file->modules.offset);
	if (!conv_vector_reserve(modules, count))
		return conv_error_no_memory();

	for (size_t i = 0; i < count; i++) {
		struct conv_cursor record = conv_cursor_split(&section, MODULE_RECORD_SIZE);
		if (conv_sep_u32(record, 0) != MODULE_RECORD_SIZE)
			return conv_sep_damaged(file, "module record",
						file->modules.offset + i * MODULE_RECORD_SIZE);
		struct conv_sep_module *module = &modules->items[modules->count++];
		module->index = i;
		CONV_TRY(read_module(file, record, module));
	}
	CONV_TRY(conv_sep_texts_fetch(file));
	conv_vector_sort(modules, compare_modules);
	warn_of_lost_paths(file->trace, modules);
	return NULL;
}
