#include "common/read_options.h"

#define FIELD(member) offsetof(struct read_request, member)

const struct option_spec read_options[] = {
	{ "input", 'i', OPTION_LIST, FIELD(inputs), "FILE", "a recording; the same as an operand",
	  .is_advanced = true },
	{ "perfdata", 0, OPTION_LIST, FIELD(inputs), "FILE", "the same, as llvm-profgen spells it",
	  .is_advanced = true },
	{ "perfscript", 0, OPTION_LIST, FIELD(inputs), "FILE", "the same", .is_advanced = true },
	{ "pid", 0, OPTION_LIST, FIELD(pid_texts), "PID,...",
	  "only these processes and their descendants" },
	{ "no-descendants", 0, OPTION_FLAG, FIELD(options.filter.excludes_descendants), NULL,
	  "with --pid, only those processes themselves", .is_advanced = true },
	{ "comm", 0, OPTION_LIST, FIELD(names), "NAME",
	  "only processes of this name; may be repeated" },
	{ "time", 0, OPTION_TEXT, FIELD(time_range), "START,END",
	  "only this span, in seconds; +2,+5 counts from the first sample" },
	{ "strict", 0, OPTION_FLAG, FIELD(options.trace.strict), NULL,
	  "fail if a recording is truncated", .is_advanced = true },
	{ 0 },
};

void read_request_deinit(struct read_request *request)
{
	conv_vector_deinit(&request->inputs);
	conv_vector_deinit(&request->pid_texts);
	conv_vector_deinit(&request->names);
	conv_vector_deinit(&request->pids);
}

static enum exit_status add_pids(const char *verb, const char *list, struct read_request *request)
{
	for (const char *next = list;; next++) {
		uint64_t pid;
		if (!read_number(&next, &pid) || pid > INT32_MAX || (*next && *next != ','))
			return misuse(verb, "--pid takes process ids parted by commas, not \"%s\"",
				      list);
		if (!conv_vector_push(&request->pids, (uint32_t)pid))
			return finish(conv_error_no_memory());
		if (!*next)
			return STATUS_SUCCESS;
	}
}

/* An empty text leaves it unset. */
static bool read_time_bound(const char **next, struct conv_time_bound *bound)
{
	if (**next == ',' || **next == '\0')
		return true;
	bound->is_set = true;
	bound->is_relative = **next == '+';
	*next += bound->is_relative;
	return read_seconds(next, &bound->time_ns);
}

static bool read_time_range(const char *next, struct conv_filter *filter)
{
	if (!read_time_bound(&next, &filter->start) || *next != ',')
		return false;
	next++;
	if (!read_time_bound(&next, &filter->end) || *next)
		return false;
	bool are_comparable =
		filter->end.is_set && filter->start.is_relative == filter->end.is_relative;
	return !are_comparable || filter->start.time_ns <= filter->end.time_ns;
}

enum exit_status check_standard_input(const char *verb, const struct text_list *inputs)
{
	size_t standard_inputs = 0;
	conv_vector_for_each(input, inputs)
		standard_inputs += strcmp(*input, "-") == 0;
	if (standard_inputs > 1)
		return misuse(verb, "standard input can be read only once");
	return STATUS_SUCCESS;
}

static enum exit_status check_inputs(const char *verb, const struct text_list *inputs,
				     bool allows_several)
{
	if (inputs->count == 0)
		return misuse(verb, "name a recording, such as perf.data");
	if (inputs->count > 1 && !allows_several)
		return misuse(verb, "%s takes one recording at a time", verb);
	return check_standard_input(verb, inputs);
}

enum exit_status complete_read_request(const char *verb, struct read_request *request,
				       const struct run_request *run, bool allows_several_inputs)
{
	struct conv_filter *filter = &request->options.filter;
	conv_vector_for_each(list, &request->pid_texts)
		TRY_STATUS(add_pids(verb, *list, request));
	if (filter->excludes_descendants && request->pids.count == 0)
		return misuse(verb, "--no-descendants needs --pid");
	if (request->time_range && !read_time_range(request->time_range, filter))
		return misuse(verb,
			      "--time takes START,END in rising seconds, either of which may be "
			      "left out, not \"%s\"",
			      request->time_range);

	filter->pids = request->pids.items;
	filter->pid_count = request->pids.count;
	filter->names = request->names.items;
	filter->name_count = request->names.count;
	request->options.trace.log = &warning_log;
	request->options.trace.progress = run->progress;
	request->options.thread_count = run->thread_count;
	return check_inputs(verb, &request->inputs, allows_several_inputs);
}
