#include "jit/sources.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

struct file_name {
	char text[32];
};

static struct file_name usual_name(enum conv_jit_format format, uint32_t pid)
{
	struct file_name name;
	snprintf(name.text, sizeof(name.text),
		 format == CONV_JIT_DUMP ? "jit-%" PRIu32 ".dump" : "perf-%" PRIu32 ".map", pid);
	return name;
}

static bool is_named_after(const char *path, enum conv_jit_format format,
			   const struct conv_process *process)
{
	const char *name = conv_file_name(path);
	/* In a container the file has another pid than the recording, but its mapping tells. */
	if (format == CONV_JIT_DUMP && process->jitdump)
		return strcmp(name, conv_file_name(process->jitdump->path)) == 0;
	return strcmp(name, usual_name(format, process->pid).text) == 0;
}

/* The process that made the code with the most samples. There is at least one process. */
static const struct conv_process *busiest_generator(const struct conv_jit_account *account,
						    const struct conv_tree *tree)
{
	const struct conv_jit_process *rows = account->processes.items;
	const struct conv_process *busiest = tree->processes.items[0];
	conv_vector_for_each(process, &tree->processes) {
		if (rows[(*process)->index].share.samples > rows[busiest->index].share.samples)
			busiest = *process;
	}
	while (busiest->generated_regions == 0 && busiest->parent)
		busiest = busiest->parent;
	return busiest;
}

static struct conv_error *assign(struct conv_jit_account *account,
				 const struct conv_process *process, enum conv_jit_format format,
				 const char *path)
{
	struct conv_jit_source *source = &account->processes.items[process->index].sources[format];
	if (source->path && strcmp(source->path, path) != 0)
		return conv_error_create(CONV_AMBIGUOUS,
					 "%s: this and %s would both name the code of pid %" PRIu32
					 "; call each file after its own process, as in %s",
					 path, source->path, process->pid,
					 usual_name(format, process->pid).text);
	source->path = path;
	return NULL;
}

static struct conv_error *assign_given(struct conv_jit_account *account,
				       const struct conv_tree *tree, enum conv_jit_format format,
				       const char *path)
{
	CONV_CLEANUP(conv_jit_file_close) struct conv_jit_file file = { 0 };
	CONV_TRY(conv_jit_file_open(&file, path, NULL));
	bool has_owner = false;
	conv_vector_for_each(process, &tree->processes) {
		if (is_named_after(path, format, *process)) {
			CONV_TRY(assign(account, *process, format, path));
			has_owner = true;
		}
	}
	if (has_owner || tree->processes.count == 0)
		return NULL;
	return assign(account, busiest_generator(account, tree), format, path);
}

struct conv_error *conv_jit_assign_given_files(struct conv_jit_account *account,
					       const struct conv_tree *tree)
{
	const struct conv_jit_options *options = &account->options;
	struct stat status;
	if (options->folder && stat(options->folder, &status) != 0)
		return conv_error_from_errno(errno, options->folder, "open");
	if (options->folder && !S_ISDIR(status.st_mode))
		return conv_error_from_errno(ENOTDIR, options->folder, "search");
	for (enum conv_jit_format format = 0; format < CONV_JIT_FORMAT_COUNT; format++) {
		for (size_t i = 0; i < options->files[format].count; i++)
			CONV_TRY(assign_given(account, tree, format,
					      options->files[format].items[i]));
	}
	return NULL;
}

struct conv_error *conv_jit_find_source(struct conv_jit_account *account,
					const struct conv_process *process,
					enum conv_jit_format format, const struct conv_log *log)
{
	struct conv_jit_source *source = &account->processes.items[process->index].sources[format];
	const char *folder = account->options.folder;
	const struct conv_module *mapped = format == CONV_JIT_DUMP ? process->jitdump : NULL;
	if (source->path || (format == CONV_JIT_DUMP && !mapped && !folder))
		return NULL;

	CONV_AUTO_BUFFER struct conv_buffer path = { 0 };
	if (mapped && folder)
		conv_buffer_format(&path, "%s/%s", folder, conv_file_name(mapped->path));
	else if (mapped)
		conv_buffer_append_text(&path, mapped->path);
	else
		conv_buffer_format(&path, "%s/%s", folder ? folder : "/tmp",
				   usual_name(format, process->pid).text);
	const char *text = conv_buffer_text(&path);
	CONV_TRY(conv_buffer_status(&path));
	if (access(text, F_OK) == 0) {
		source->path = conv_arena_copy_text(&account->paths, text, strlen(text));
		return source->path ? NULL : conv_error_no_memory();
	}
	if (mapped)
		conv_warn(log, CONV_IO,
			  "%s: cannot find the jitdump file of pid %" PRIu32
			  "; name it with {jitdump}, or its folder with {jit_dir}",
			  text, process->pid);
	return NULL;
}
