/*
 * Doing the bulk of the reading of units ahead, on several threads. The jobs call no libdw function
 * and report nothing: what fails is done again when it is needed, so that errors and warnings are
 * the same at any thread count.
 */
#include "binary/debuginfo/internal.h"

#include "base/host/workers.h"

struct job {
	struct conv_dwarf_unit *unit;
	struct conv_entry_scan scan; /* has no entries if there is nothing to scan */
	bool reads_lines;
	uint64_t line_offset;
};

struct plan {
	struct conv_debuginfo *debuginfo;
	CONV_VECTOR(struct job) jobs;
	struct conv_table planned; /* by the index of the unit */
	uint64_t bytes;
};

static void plan_deinit(struct plan *plan)
{
	conv_vector_deinit(&plan->jobs);
	conv_table_deinit(&plan->planned);
}

static bool succeeded(struct conv_error *error)
{
	bool is_success = !error;
	conv_error_destroy(error);
	return is_success;
}

static struct conv_error *plan_unit(struct plan *plan, const struct conv_span *span, bool lines)
{
	if (!span || conv_table_get(&plan->planned, span->owner) ||
	    plan->debuginfo->units.items[span->owner].is_lost)
		return NULL;
	struct conv_dwarf_unit *unit = &plan->debuginfo->units.items[span->owner];
	struct job job = { .unit = unit, .line_offset = CONV_NO_LINES };
	if (!unit->scanned && !conv_skeleton_dwo_name(plan->debuginfo, &unit->die))
		job.scan = conv_unit_scan(plan->debuginfo, unit);
	job.reads_lines =
		lines && !unit->lines_read &&
		succeeded(conv_unit_line_offset(plan->debuginfo, unit, &job.line_offset)) &&
		job.line_offset != CONV_NO_LINES;
	plan->bytes += job.scan.entries.left;
	bool has_work = job.scan.entries.left > 0 || job.reads_lines;
	if (!conv_table_set(&plan->planned, span->owner, 1) ||
	    (has_work && !conv_vector_push(&plan->jobs, job)))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *plan_units_at(struct plan *plan, const struct conv_spans *units,
					const uint64_t *link_addrs, size_t count, bool lines)
{
	const struct conv_span *span = NULL;
	for (size_t i = 0; i < count; i++) {
		if (span && span->start <= link_addrs[i] && link_addrs[i] < span->end)
			continue;
		span = conv_spans_find(units, link_addrs[i]);
		CONV_TRY(plan_unit(plan, span, lines));
	}
	return NULL;
}

static struct conv_error *run_job(void *context, size_t worker, size_t index)
{
	(void)worker;
	const struct plan *plan = context;
	const struct job *job = &plan->jobs.items[index];
	if (job->scan.entries.left > 0)
		conv_error_destroy(
			conv_unit_find_subprograms(plan->debuginfo, job->unit, &job->scan));
	if (job->reads_lines)
		conv_error_destroy(
			conv_unit_read_lines_at(plan->debuginfo, job->unit, job->line_offset));
	conv_advance(plan->debuginfo->options.progress, job->scan.entries.left);
	return conv_check_cancelled(plan->debuginfo->options.progress);
}

static struct conv_error *carry_out(struct plan *plan, const char *phase)
{
	const struct conv_debuginfo_options *options = &plan->debuginfo->options;
	if (plan->jobs.count == 0)
		return NULL;
	conv_begin_phase(options->progress, phase, conv_image_path(plan->debuginfo->image),
			 plan->bytes);
	conv_note_size(options->progress, plan->jobs.count, "compilation units");
	conv_note_size(options->progress, plan->bytes, "bytes of entries");
	return conv_run_jobs(plan->jobs.count, conv_worker_count(options->thread_count), run_job,
			     plan);
}

/*
 * Finds any damage before the first answer is given, so that a unit counts wholly or not at all.
 * Whoever goes by symbols needs no inline stacks.
 */
struct conv_error *conv_debuginfo_prepare(struct conv_debuginfo *debuginfo,
					  const uint64_t *link_addrs, size_t count)
{
	CONV_TRY(conv_debuginfo_read_ahead(debuginfo, link_addrs, count));
	const struct conv_span *latest = NULL;
	for (size_t i = 0; i < count; i++) {
		if (latest && latest->start <= link_addrs[i] && link_addrs[i] < latest->end)
			continue;
		const struct conv_span *span =
			conv_spans_find(&debuginfo->frame_units, link_addrs[i]);
		if (!span)
			continue;
		struct conv_dwarf_unit *unit = &debuginfo->units.items[span->owner];
		struct conv_span innermost;
		CONV_TRY(debuginfo->options.takes_symbols
				 ? conv_unit_map(debuginfo, unit)
				 : conv_unit_scope_at(debuginfo, unit, link_addrs[i], &innermost));
		latest = conv_spans_find(&unit->subprogram_map, link_addrs[i]);
	}
	return NULL;
}

struct conv_error *conv_debuginfo_read_ahead(struct conv_debuginfo *debuginfo,
					     const uint64_t *link_addrs, size_t count)
{
	CONV_CLEANUP(plan_deinit) struct plan plan = { .debuginfo = debuginfo };
	CONV_TRY(plan_units_at(&plan, &debuginfo->frame_units, link_addrs, count, true));
	CONV_TRY(plan_units_at(&plan, &debuginfo->function_units, link_addrs, count, false));
	return carry_out(&plan, "reading sampled units");
}

struct conv_error *conv_units_prepare_all(struct conv_debuginfo *debuginfo)
{
	CONV_CLEANUP(plan_deinit) struct plan plan = { .debuginfo = debuginfo };
	conv_vector_for_each(range, &debuginfo->unit_ranges)
		CONV_TRY(plan_unit(&plan, range, false));
	return carry_out(&plan, "reading all units");
}
