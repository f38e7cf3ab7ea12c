#include "common/run_options.h"

#include <ctype.h>

#include "base/host/workers.h"
#include "common/ending.h"
#include "common/monitor.h"
#include "common/progress_options.h"

#define FIELD(member) offsetof(struct run_request, member)

const struct option_spec run_options[] = {
	{ "jobs", 'j', OPTION_TEXT, FIELD(jobs), "NUMBER",
	  "threads to use; one per CPU by default" },
	{ "max-memory", 0, OPTION_TEXT, FIELD(max_memory), "SIZE",
	  "stop rather than use more, such as 512M or 2G", .is_advanced = true },
	{ "verbose", 'v', OPTION_FLAG, FIELD(is_verbose), NULL,
	  "log the time, memory and sizes of each phase" },
	{ 0 },
};

void run_request_deinit(struct run_request *request)
{
	if (request->progress)
		monitor_stop();
}

/* Bytes, or with K, M, G or T powers of 1024. "B" or "iB" may follow. */
static bool read_size(const char *next, uint64_t *size)
{
	static const char units[] = "KMGT";
	if (!read_number(&next, size) || *size == 0)
		return false;
	const char *unit = *next ? strchr(units, toupper((unsigned char)*next)) : NULL;
	if (unit) {
		*size = conv_saturating_multiply(*size, UINT64_C(1) << (10 * (unit - units + 1)));
		next++;
	}
	return !*next || strcasecmp(next, "B") == 0 || (unit && strcasecmp(next, "iB") == 0);
}

enum exit_status complete_run_request(const char *verb, struct run_request *request)
{
	uint64_t jobs = 0;
	TRY_STATUS(read_count_option(verb, "jobs", request->jobs, INT32_MAX, &jobs));
	request->thread_count = conv_worker_count(jobs);

	struct monitor_settings settings = {
		.draws_bar = !request->forbids_bar && progress_bar_is_wanted(),
		.logs_phases = request->is_verbose,
	};
	if (request->max_memory && !read_size(request->max_memory, &settings.memory_limit))
		return misuse(verb, "--max-memory takes a size such as 512M or 2G, not \"%s\"",
			      request->max_memory);
	guard_run();
	request->progress = monitor_start(&settings);
	return STATUS_SUCCESS;
}
