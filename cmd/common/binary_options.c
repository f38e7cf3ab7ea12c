#include "common/binary_options.h"

#define FIELD(member) offsetof(struct binary_request, member)

const struct option_spec binary_options[] = {
	{ "binary", 0, OPTION_LIST, FIELD(paths), "FILE",
	  "an executable, library, kernel or kernel module" },
	{ "kernel", 0, OPTION_FLAG, FIELD(options.match.is_kernel), NULL,
	  "it is the kernel (vmlinux)", .is_advanced = true },
	{ "module", 0, OPTION_LIST, FIELD(module_paths), "PATH",
	  "its path in the recording, if that is not found", .is_advanced = true },
	{ "ignore-build-id", 0, OPTION_FLAG, FIELD(options.match.ignore_build_id), NULL,
	  "accept a different build of the binary", .is_advanced = true },
	{ "perf-event", 0, OPTION_LIST, FIELD(event_lists), "NAME,...",
	  "the events to use, if there are several" },
	{ "perf-events", 0, OPTION_LIST, FIELD(event_lists), "NAME,...", "the same",
	  .is_advanced = true },
	{ "leading-ip-only", 0, OPTION_FLAG, FIELD(leading_ip_only), NULL,
	  "count only the sampled instruction, as for mispredictions", .is_advanced = true },
	{ "addresses-only", 0, OPTION_FLAG, FIELD(addresses_only), NULL,
	  "ignore branch stacks, and estimate from addresses", .is_advanced = true },
	{ "ignore-stack-samples", 0, OPTION_FLAG, FIELD(options.ignores_call_stacks), NULL,
	  "ignore call stacks, and so calling contexts", .is_advanced = true },
	{ 0 },
};

void binary_request_deinit(struct binary_request *request)
{
	conv_vector_deinit(&request->paths);
	conv_vector_deinit(&request->module_paths);
	conv_vector_deinit(&request->event_lists);
	conv_strings_deinit(&request->events);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void sort_binaries(struct text_list *paths)
{
	conv_vector_sort(paths, compare_paths);
}

enum exit_status check_event_list(const char *verb, const char *option, const char *list)
{
	if (list[strspn(list, ",")])
		return STATUS_SUCCESS;
	return misuse(verb, "--%s takes names of events, not \"%s\"", option, list);
}

bool add_event_names(struct conv_strings *events, const char *list)
{
	bool is_in_slashes = false;
	for (const char *name = list, *next = list;; next++) {
		is_in_slashes ^= *next == '/';
		if (*next && (*next != ',' || is_in_slashes))
			continue;
		if (next > name && !conv_strings_intern(events, name, (size_t)(next - name)))
			return false;
		if (!*next)
			return true;
		name = next + 1;
	}
}

enum exit_status complete_binary_request(const char *verb, struct binary_request *request)
{
	if (request->leading_ip_only && request->addresses_only)
		return misuse(verb, "--leading-ip-only and --addresses-only exclude each other");
	conv_vector_for_each(list, &request->event_lists) {
		TRY_STATUS(check_event_list(verb, "perf-event", *list));
		if (!add_event_names(&request->events, *list))
			return finish(conv_error_no_memory());
	}

	struct conv_select_options *options = &request->options;
	options->match.module_paths = request->module_paths.items;
	options->match.module_path_count = request->module_paths.count;
	options->event_names = request->events.all.items;
	options->event_name_count = request->events.all.count;
	options->log = &warning_log;
	if (request->leading_ip_only)
		options->evidence = CONV_FROM_LEADING_IP;
	else if (request->addresses_only)
		options->evidence = CONV_FROM_ADDRESSES;
	return STATUS_SUCCESS;
}
