#include "common/search_options.h"

#include "base/buffer.h"
#include "trace/folder.h"

#define FIELD(member) offsetof(struct search_request, member)

const struct option_spec search_options[] = {
	{ "debug-binary", 0, OPTION_TEXT, FIELD(options.debug_binary), "FILE",
	  "the debug file or unstripped copy of a stripped binary" },
	{ "dwp", 0, OPTION_TEXT, FIELD(options.dwp), "FILE",
	  "the package of split debug info, if it is not BINARY.dwp", .is_advanced = true },
	{ "sysroot", 0, OPTION_TEXT, FIELD(options.sysroot), "FOLDER",
	  "the root of the recorded system's files" },
	{ "search-path", 0, OPTION_LIST, FIELD(paths), "FOLDER",
	  "look here for binaries and debug files; may be repeated" },
	{ "buildid-dir", 0, OPTION_TEXT, FIELD(options.perf_cache), "FOLDER",
	  "perf's build-id cache, if it is not ~/.debug", .is_advanced = true },
	{ "skip-missing-dwo", 0, OPTION_FLAG, FIELD(options.skips_missing_dwo), NULL,
	  "leave out code whose .dwo file is missing or stale", .is_advanced = true },
	{ 0 },
};

void search_request_deinit(struct search_request *request)
{
	conv_vector_deinit(&request->paths);
	conv_strings_deinit(&request->kept_folders);
}

struct conv_error *search_beside_inputs(struct search_request *request,
					const struct text_list *inputs)
{
	conv_vector_for_each(input, inputs) {
		CONV_AUTO_BUFFER struct conv_buffer name = { 0 };
		conv_buffer_format(&name, "%s.binaries", *input);
		const char *folder = conv_buffer_text(&name);
		CONV_TRY(conv_buffer_status(&name));
		if (!conv_path_is_folder(folder))
			continue;
		folder = conv_strings_intern(&request->kept_folders, folder, strlen(folder));
		if (!folder || !conv_vector_push(&request->paths, folder))
			return conv_error_no_memory();
	}
	return NULL;
}

enum exit_status check_folder(const char *verb, const char *option, const char *path)
{
	if (!path || conv_path_is_folder(path))
		return STATUS_SUCCESS;
	return misuse(verb, "%s takes a folder, and \"%s\" is not one", option, path);
}

enum exit_status complete_search_request(const char *verb, struct search_request *request)
{
	struct conv_search *options = &request->options;
	TRY_STATUS(check_folder(verb, "--sysroot", options->sysroot));
	TRY_STATUS(check_folder(verb, "--buildid-dir", options->perf_cache));
	conv_vector_for_each(path, &request->paths)
		TRY_STATUS(check_folder(verb, "--search-path", *path));
	options->paths = request->paths.items;
	options->path_count = request->paths.count;
	options->log = &warning_log;
	return STATUS_SUCCESS;
}
