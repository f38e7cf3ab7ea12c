#include "trace/perf/parts.h"

#include <stdio.h>

#include "trace/folder.h"

#define HEAD_NAME "data"

void conv_perf_parts_deinit(struct conv_perf_parts *parts)
{
	conv_strings_deinit(&parts->found);
	conv_vector_deinit(&parts->paths);
}

struct conv_error *conv_perf_find_in_folder(const char *folder, struct conv_buffer *path)
{
	CONV_AUTO_BUFFER struct conv_buffer head = { 0 };
	conv_buffer_format(&head, "%s%s" HEAD_NAME, folder, conv_ends_with(folder, "/") ? "" : "/");
	if (conv_path_is_file(conv_buffer_text(&head)))
		conv_buffer_append_text(path, conv_buffer_text(&head));
	return conv_buffer_status(&head);
}

void conv_perf_parts_read_index(struct conv_perf_parts *parts, struct conv_cursor body)
{
	for (uint64_t count = conv_cursor_u64(&body); count > 0; count--) {
		conv_cursor_u64(&body); /* the id */
		uint64_t buffer = conv_cursor_u64(&body);
		conv_cursor_take_array(&body, 2, sizeof(uint64_t)); /* its CPU and thread */
		if (body.overrun)
			return;
		/* An event without a buffer has -1. */
		if (buffer < INT32_MAX)
			parts->buffer_count = CONV_MAX(parts->buffer_count, buffer + 1);
	}
}

static uint64_t number_of(const char *path)
{
	return strtoull(strrchr(path, '.') + 1, NULL, 10);
}

static int compare_numbers(const void *left, const void *right)
{
	uint64_t a = number_of(*(const char *const *)left);
	uint64_t b = number_of(*(const char *const *)right);
	return a != b ? CONV_COMPARE(a, b) : conv_compare_strings(left, right);
}

static struct conv_error *list_beside(struct conv_perf_parts *parts, const char *head)
{
	const char *name = conv_file_name(head);
	if (strcmp(name, HEAD_NAME) != 0)
		return NULL;
	CONV_AUTO_FREE char *folder = name == head ? strdup(".") : strndup(head, name - head);
	if (!folder)
		return conv_error_no_memory();
	CONV_TRY(conv_folder_list(folder, conv_is_part_name, &parts->found));
	conv_vector_for_each(path, &parts->found.all) {
		if (conv_path_is_file(*path) && !conv_vector_push(&parts->paths, *path))
			return conv_error_no_memory();
	}
	conv_vector_sort(&parts->paths, compare_numbers);
	return NULL;
}

struct conv_error *conv_perf_parts_find(struct conv_perf_parts *parts, struct conv_trace *trace)
{
	CONV_TRY(list_beside(parts, trace->info.name));
	if (parts->paths.count == 0)
		return conv_error_create(
			CONV_TRUNCATED,
			"%s: is only the header of a `perf record --threads` recording; "
			"name the folder that holds it as `data` beside data.0, data.1 and so on",
			trace->info.name);

	size_t unbroken = 0;
	while (unbroken < parts->paths.count && number_of(parts->paths.items[unbroken]) == unbroken)
		unbroken++;
	if (unbroken == parts->paths.count && unbroken >= parts->buffer_count)
		return NULL;
	char how[64];
	snprintf(how, sizeof(how), "its part data.%zu is missing", unbroken);
	return conv_trace_truncated(trace, trace->info.name, how);
}
