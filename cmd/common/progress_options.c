#include "common/progress_options.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/json_lines.h"

static struct progress_request {
	const char *style;
	const char *descriptor;
} request;

static const struct option_spec progress_options[] = {
	{ "progress", 0, OPTION_TEXT, offsetof(struct progress_request, style), "STYLE",
	  "auto (a bar on a terminal), none, or json for programs", .choices = "auto none json" },
	{ "progress-fd", 0, OPTION_TEXT, offsetof(struct progress_request, descriptor), "NUMBER",
	  "write the JSON there instead of to standard error" },
	{ 0 },
};

const struct option_group progress_group = { "Progress", progress_options, &request,
					     .is_advanced = true };

static bool has_style(const char *name)
{
	return strcmp(request.style ? request.style : "auto", name) == 0;
}

enum exit_status start_progress(const char *verb)
{
	if (!has_style("json")) {
		if (!has_style("auto") && !has_style("none"))
			return misuse(verb, "unknown --progress \"%s\"; use auto, none or json",
				      request.style);
		return request.descriptor ? misuse(verb, "--progress-fd needs --progress=json")
					  : STATUS_SUCCESS;
	}
	uint64_t number = STDERR_FILENO;
	TRY_STATUS(read_count_option(verb, "progress-fd", request.descriptor, INT32_MAX, &number));
	int descriptor = (int)number;
	int flags = fcntl(descriptor, F_GETFL);
	if (request.descriptor && (flags < 0 || (flags & O_ACCMODE) == O_RDONLY))
		return misuse(verb, "--progress-fd %d is not open for writing", descriptor);
	/* A recorded command that outlives us must not keep the caller waiting for the end. */
	if (descriptor > STDERR_FILENO)
		fcntl(descriptor, F_SETFD, FD_CLOEXEC);
	events_start(verb, descriptor);
	return STATUS_SUCCESS;
}

bool progress_bar_is_wanted(void)
{
	return has_style("auto") && is_capable_terminal(stderr);
}
