#include "trace/sep/result.h"

#include <strings.h>

#include "trace/folder.h"

static bool has_extension(const char *name, const char *extension)
{
	const char *dot = strrchr(name, '.');
	return dot && strcasecmp(dot, extension) == 0;
}

static struct conv_error *list_traces(const char *folder, struct conv_strings *traces)
{
	CONV_CLEANUP(conv_strings_deinit) struct conv_strings parts = { 0 };
	CONV_TRY(conv_folder_list(folder, conv_is_sep_trace_name, traces));
	CONV_TRY(conv_folder_list(folder, conv_is_part_name, &parts));
	conv_vector_for_each(part, &parts.all) {
		if (conv_path_is_folder(*part))
			CONV_TRY(conv_folder_list(*part, conv_is_sep_trace_name, traces));
	}
	return NULL;
}

static struct conv_error *refuse_several(const char *folder, struct conv_strings *traces)
{
	CONV_AUTO_BUFFER struct conv_buffer list = { 0 };
	conv_vector_sort(&traces->all, conv_compare_strings);
	conv_vector_for_each(path, &traces->all)
		conv_buffer_format(&list, "%s%s", path == traces->all.items ? "" : ", ", *path);
	CONV_TRY(conv_buffer_status(&list));
	return conv_error_create(CONV_AMBIGUOUS, "%s: holds %zu traces: %s; name those to read",
				 folder, traces->all.count, conv_buffer_text(&list));
}

struct conv_error *conv_sep_find_in_folder(const char *folder, struct conv_buffer *path)
{
	CONV_CLEANUP(conv_strings_deinit) struct conv_strings traces = { 0 };
	CONV_TRY(list_traces(folder, &traces));
	if (traces.all.count == 0)
		return NULL;
	if (traces.all.count > 1)
		return refuse_several(folder, &traces);
	/* Nobody named it, so nobody may be there to feed a FIFO. */
	if (!conv_path_is_file(traces.all.items[0]))
		return conv_error_create(CONV_WRONG_KIND,
					 "%s: is not a regular file; copy the result folder again",
					 traces.all.items[0]);
	conv_buffer_append_text(path, traces.all.items[0]);
	return NULL;
}

struct conv_error *conv_sep_refuse_tb5(const char *path)
{
	if (!has_extension(path, ".tb5"))
		return NULL;
	return conv_error_create(CONV_UNSUPPORTED,
				 "%s: is a .tb5 trace, and only .tb6 and .tb7 can be read; "
				 "record with a newer SEP or VTune",
				 path);
}
