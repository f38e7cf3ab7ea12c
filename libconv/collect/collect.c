#include "collect/collect.h"

#include <inttypes.h>

#include "collect/counter.h"
#include "process/replay.h"

struct collector {
	struct conv_trace *trace;
	struct conv_tree tree;
	struct conv_counter counter;
	CONV_VECTOR(struct conv_event_counts) events; /* by trigger */
	struct conv_process_set processes;
	uint64_t samples_read;
};

static void collector_deinit(struct collector *collector)
{
	conv_table_deinit(&collector->processes.indexes);
	conv_vector_deinit(&collector->events);
	conv_counter_deinit(&collector->counter);
	conv_tree_deinit(&collector->tree);
	conv_trace_destroy(collector->trace);
}

static struct conv_error *count_branches(struct collector *collector, const struct conv_view *view,
					 const struct conv_sample *sample)
{
	const struct conv_trace_info *info = conv_trace_info(collector->trace);
	struct conv_event_counts *event = &collector->events.items[sample->trigger];
	if (info->triggers.items[sample->trigger].branch_mode != CONV_BRANCHES_ALL) {
		conv_accumulate(&event->samples_with_filtered_branches, sample->repeat);
		return NULL;
	}
	bool is_mapped;
	CONV_TRY(conv_counter_add_branches(&collector->counter, view, sample, &is_mapped));
	conv_accumulate(&event->samples_with_branches, sample->repeat);
	if (!is_mapped)
		conv_accumulate(&event->unmapped.by_branches, sample->repeat);
	return NULL;
}

static struct conv_error *take_sample(void *context, const struct conv_event *sample_event,
				      const struct conv_view *view)
{
	struct collector *collector = context;
	const struct conv_sample *sample = &sample_event->sample;
	conv_accumulate(&collector->samples_read, sample->repeat);
	while (collector->events.count <= sample->trigger) {
		if (!conv_vector_push(&collector->events, (struct conv_event_counts){ 0 }))
			return conv_error_no_memory();
	}
	if (!conv_process_set_add(&collector->processes, view->process))
		return conv_error_no_memory();

	struct conv_event_counts *event = &collector->events.items[sample->trigger];
	conv_accumulate(&event->samples, sample->repeat);
	bool is_mapped;
	CONV_TRY(conv_counter_add_address(&collector->counter, view, sample, &is_mapped));
	if (!is_mapped)
		conv_accumulate(&event->unmapped.by_address, sample->repeat);
	return sample->branch_count > 0 ? count_branches(collector, view, sample) : NULL;
}

static struct conv_error *store_tally(const struct collector *collector, struct conv_tally *tally,
				      uint32_t event, struct conv_count_set *set)
{
	struct conv_listed_build build = conv_module_build(&collector->tree.modules, tally->module);
	struct conv_module_counts module = {
		.identity = { tally->module->path, build.build_id, build.is_mixed },
		.event = event,
		.samples = tally->samples,
		.processes.by_address = tally->processes_by_address.indexes.count,
		.processes.by_branches = tally->processes_by_branches.indexes.count,
		.counts = tally->counts,
	};
	struct conv_error *error = conv_count_set_add_module(set, &module);
	tally->counts = module.counts;
	return error;
}

/* Names and build ids come at the end of perf.data, so only now is it known what was counted. */
static struct conv_error *store(struct collector *collector, struct conv_count_set *set)
{
	const struct conv_trace_info *info = conv_trace_info(collector->trace);
	CONV_AUTO_FREE uint32_t *event_of_trigger =
		calloc(collector->events.count + 1, sizeof(*event_of_trigger));
	if (!event_of_trigger)
		return conv_error_no_memory();
	for (size_t trigger = 0; trigger < collector->events.count; trigger++) {
		struct conv_event_counts *event = &collector->events.items[trigger];
		event->name = info->triggers.items[trigger].name;
		event->period = info->triggers.items[trigger].period;
		if (event->samples > 0)
			CONV_TRY(conv_count_set_add_event(set, event, &event_of_trigger[trigger]));
	}
	conv_vector_for_each(tally, &collector->counter.tallies)
		CONV_TRY(store_tally(collector, *tally, event_of_trigger[(*tally)->trigger], set));
	conv_accumulate(&set->samples_read, collector->samples_read);
	conv_accumulate(&set->processes, collector->processes.indexes.count);
	return NULL;
}

static void warn_of_losses(const struct conv_trace_info *info, const struct conv_log *log)
{
	const struct conv_recorder_losses *losses = &info->losses;
	if (losses->lost_records > 0)
		conv_warn(log, CONV_LOST_DATA,
			  "%s: the recorder lost %" PRIu64
			  " record%s to a full buffer; record with "
			  "a larger `-m` or a longer period",
			  info->name, losses->lost_records, conv_plural(losses->lost_records));
	if (losses->lost_samples > 0)
		conv_warn(log, CONV_LOST_DATA,
			  "%s: %" PRIu64
			  " sample%s lost before reaching the recorder; record with a "
			  "longer period",
			  info->name, losses->lost_samples,
			  losses->lost_samples == 1 ? " was" : "s were");
	if (losses->throttles > 0)
		conv_warn(log, CONV_LOST_DATA,
			  "%s: the kernel throttled sampling %" PRIu64
			  " time%s; record with a longer "
			  "period",
			  info->name, losses->throttles, conv_plural(losses->throttles));
}

struct conv_error *conv_collect(const char *path, const struct conv_collect_options *options,
				struct conv_count_set *set)
{
	const struct conv_log *log = options->trace.log;
	CONV_CLEANUP(collector_deinit) struct collector collector = { 0 };
	CONV_TRY(conv_trace_open(path, &options->trace, &collector.trace));
	struct conv_sample_sink sink = { take_sample, &collector };
	CONV_TRY(conv_replay(collector.trace, &collector.tree, sink, log));
	warn_of_losses(conv_trace_info(collector.trace), log);
	return store(&collector, set);
}
