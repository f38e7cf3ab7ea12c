#include <inttypes.h>

#include "base/buffer.h"
#include "common/messages.h"
#include "inspect/jit.h"
#include "inspect/views.h"

enum {
	PROCESSES_LISTED = 10,
	FUNCTIONS_LISTED = 15
};

static void print_jit_share(const struct conv_overview *overview,
			    const struct conv_jit_share *share, struct conv_buffer *line)
{
	conv_buffer_format(line, ": %" PRIu64 " mapping%s", share->mappings,
			   conv_plural(share->mappings));
	if (share->regions > 0)
		conv_buffer_format(line, ", %" PRIu64 " code region%s", share->regions,
				   conv_plural(share->regions));
	print_share(stdout, share->samples, overview->recording.samples_read,
		    conv_buffer_text(line));
	line->bytes.count = 0;
}

static void print_sources(const struct conv_jit_process *row)
{
	for (enum conv_jit_format format = 0; format < CONV_JIT_FORMAT_COUNT; format++) {
		const struct conv_jit_source *source = &row->sources[format];
		if (source->regions == 0)
			continue;
		const char *order = "";
		if (format == CONV_JIT_DUMP)
			order = source->is_by_time
					? ", by time"
					: ", by order: its times do not fit the recording's "
					  "(record with `perf record -k mono`)";
		print_line(stdout, "%22snames from %s%s", "", source->path, order);
	}
}

static int compare_processes(const void *left, const void *right)
{
	const struct conv_jit_process *a = *(const struct conv_jit_process *const *)left;
	const struct conv_jit_process *b = *(const struct conv_jit_process *const *)right;
	if (a->share.samples != b->share.samples)
		return CONV_COMPARE(b->share.samples, a->share.samples);
	return CONV_COMPARE(a, b);
}

static struct conv_error *print_processes(const struct conv_overview *overview, bool lists_all)
{
	CONV_AUTO_VECTOR CONV_VECTOR(const struct conv_jit_process *) rows = { 0 };
	conv_vector_for_each(row, &overview->jit.processes) {
		if (has_generated_code(&row->share) && !conv_vector_push(&rows, row))
			return conv_error_no_memory();
	}
	conv_vector_sort(&rows, compare_processes);

	CONV_AUTO_BUFFER struct conv_buffer line = { 0 };
	conv_buffer_append_text(&line, "all processes");
	print_jit_share(overview, &overview->jit.total, &line);
	size_t listed = lists_all ? rows.count : CONV_MIN(rows.count, (size_t)PROCESSES_LISTED);
	for (size_t i = 0; i < listed; i++) {
		const struct conv_overview_process *owner =
			&overview->processes.items[rows.items[i] - overview->jit.processes.items];
		conv_buffer_format(&line, "%s (%" PRId32 ")", owner->name ? owner->name : "?",
				   shown_pid(owner->process->pid));
		print_jit_share(overview, &rows.items[i]->share, &line);
		print_sources(rows.items[i]);
	}
	print_rest(rows.count, listed);
	return conv_buffer_status(&line);
}

struct conv_error *print_jit(const struct conv_overview *overview, bool lists_all)
{
	const struct conv_jit_share *total = &overview->jit.total;
	if (total->samples == 0)
		return NULL;
	puts("\nJIT code (it yields no compiler profile)");
	CONV_TRY(print_processes(overview, lists_all));

	puts("\nHot JIT code");
	uint64_t whole = overview->recording.samples_read;
	size_t count = total->functions.count;
	size_t listed = lists_all ? count : CONV_MIN(count, (size_t)FUNCTIONS_LISTED);
	for (size_t i = 0; i < listed; i++)
		print_share(stdout, total->functions.items[i].samples, whole,
			    total->functions.items[i].name);
	print_rest(count, listed);
	if (total->named_samples < total->samples)
		print_share(stdout, total->samples - total->named_samples, whole,
			    "(in no perf map or jitdump file; see --jit-dir)");
	return NULL;
}
