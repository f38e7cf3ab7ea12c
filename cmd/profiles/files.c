#include "profiles/files.h"

#include <limits.h>
#include <sys/stat.h>

/* While it is open, a file needs no name, and so is not left behind if we are killed. */
enum {
	KEPT_OPEN_MAX = 16
};

void profile_files_deinit(struct profile_files *files)
{
	conv_vector_for_each(file, &files->all)
		output_deinit(&file->output);
	conv_vector_deinit(&files->all);
	conv_strings_deinit(&files->paths);
	if (!files->is_committed)
		output_remove_unfinished();
}

static bool find_folder(const char *path, struct stat *folder)
{
	char name[PATH_MAX];
	(void)snprintf(name, sizeof(name), "%.*s.", (int)(conv_file_name(path) - path), path);
	return stat(name, folder) == 0;
}

/* Neither file need exist yet. */
static bool is_same_place(const char *left, const char *right)
{
	struct stat a;
	struct stat b;
	return strcmp(conv_file_name(left), conv_file_name(right)) == 0 && find_folder(left, &a) &&
	       find_folder(right, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct conv_error *check_not_written_twice(const struct profile_files *files,
						  const struct conv_output *output)
{
	conv_vector_for_each(file, &files->all) {
		const struct conv_output *other = &file->output;
		if (other != output && other->destination && output->destination &&
		    is_same_place(other->destination, output->destination))
			return conv_error_create(
				CONV_IO,
				"%s: is also the output %s; give each profile its own file",
				output->name, other->name);
	}
	return NULL;
}

struct conv_error *profile_files_open(struct profile_files *files, const char *path)
{
	if (conv_strings_find(&files->paths, path, strlen(path)))
		return NULL;
	const struct profile_request *request = files->request;
	conv_vector_for_each(binary, &request->binary.paths)
		CONV_TRY(output_check_distinct(path, *binary, "the binary"));
	conv_vector_for_each(input, files->inputs)
		CONV_TRY(output_check_distinct(path, *input, "an input"));
	if (request->search.options.debug_binary)
		CONV_TRY(output_check_distinct(path, request->search.options.debug_binary,
					       "the debug file"));

	path = conv_strings_intern(&files->paths, path, strlen(path));
	if (!path || !conv_vector_push(&files->all, (struct profile_file){ 0 }))
		return conv_error_no_memory();
	struct conv_output *output = &conv_vector_last(&files->all)->output;
	CONV_TRY(output_open(output, path));
	return request->mispredict_output ? check_not_written_twice(files, output) : NULL;
}

struct conv_error *profile_files_write(struct profile_files *files, const char *path,
				       const struct conv_profile *profile)
{
	CONV_AUTO_BUFFER struct conv_buffer bytes = { 0 };
	const struct conv_progress *progress = files->request->build.progress;
	conv_begin_phase(progress, "writing the profile", NULL, 0);
	CONV_TRY(files->request->format->write(profile, &files->request->write, &bytes));
	conv_note_size(progress, bytes.bytes.count, "bytes");
	CONV_TRY(profile_files_open(files, path));
	const char *kept_path = conv_strings_find(&files->paths, path, strlen(path));
	struct profile_file *file = &files->all.items[conv_strings_number(kept_path)];
	file->functions = profile->functions.count;
	FILE *free_stream = file->output.destination ? stdout : stderr;
	CONV_TRY(report_density(&files->request->tuning, profile, file->output.name, free_stream));
	CONV_TRY(conv_output_write(&file->output, &bytes));
	return files->all.count > KEPT_OPEN_MAX ? output_close(&file->output) : NULL;
}

struct conv_error *profile_files_write_in_folder(struct profile_files *files, const char *name,
						 const struct conv_profile *profile)
{
	CONV_AUTO_BUFFER struct conv_buffer path = { 0 };
	for (unsigned int number = 1;; number++) {
		path.bytes.count = 0;
		conv_buffer_format(&path, "%s/%s", files->request->output_folder, name);
		if (number > 1)
			conv_buffer_format(&path, "-%u", number);
		conv_buffer_append_text(&path, ".prof");
		const char *text = conv_buffer_text(&path);
		CONV_TRY(conv_buffer_status(&path));
		if (!conv_strings_find(&files->paths, text, path.bytes.count))
			return profile_files_write(files, text, profile);
	}
}

struct conv_error *profile_files_commit(struct profile_files *files)
{
	/* A full disk may show only on closing, and must then leave every earlier profile. */
	conv_vector_for_each(file, &files->all)
		CONV_TRY(output_close(&file->output));
	conv_vector_for_each(file, &files->all)
		CONV_TRY(output_commit(&file->output));
	conv_vector_for_each(file, &files->all)
		print_line(stderr, "functions: %zu, written to %s", file->functions,
			   file->output.name);
	files->is_committed = true;
	return NULL;
}
