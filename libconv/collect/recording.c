#include "collect/recording.h"

#include <inttypes.h>

struct filtered_sink {
	struct conv_recording *recording;
	struct conv_filter_run filter;
	struct conv_sample_sink sink;
};

void conv_recording_deinit(struct conv_recording *recording)
{
	conv_tree_deinit(&recording->tree);
	conv_trace_destroy(recording->trace);
	recording->trace = NULL;
}

static struct conv_error *take_sample(void *context, const struct conv_event *event,
				      const struct conv_view *view)
{
	struct filtered_sink *filtered = context;
	struct conv_recording *recording = filtered->recording;
	conv_accumulate(&recording->samples_read, event->sample.repeat);
	bool passes;
	CONV_TRY(conv_filter_test(&filtered->filter, &recording->tree, event, view, &passes));
	if (passes)
		return filtered->sink.take_sample(filtered->sink.context, event, view);
	conv_accumulate(&recording->samples_filtered, event->sample.repeat);
	return NULL;
}

static struct conv_error *take_other(void *context, const struct conv_event *event)
{
	const struct filtered_sink *filtered = context;
	return filtered->sink.take_other(filtered->sink.context, event);
}

struct conv_error *conv_recording_read(struct conv_recording *recording, const char *path,
				       const struct conv_read_options *options,
				       struct conv_sample_sink sink)
{
	CONV_TRY(conv_trace_open(path, &options->trace, &recording->trace));
	struct filtered_sink filtered = {
		.recording = recording,
		.filter.filter = &options->filter,
		.filter.recording = conv_trace_info(recording->trace)->name,
		.sink = sink,
	};
	struct conv_sample_sink outer = {
		.take_sample = take_sample,
		.take_other = sink.take_other ? take_other : NULL,
		.context = &filtered,
		.needs_order = sink.needs_order || conv_filter_needs_order(&options->filter),
	};
	struct conv_error *error =
		conv_replay(recording->trace, &recording->tree, outer, options->trace.log);
	if (filtered.filter.used_thread_names)
		conv_warn(options->trace.log, CONV_AMBIGUOUS,
			  "%s: does not name its processes, so --comm went by the names of "
			  "threads; use `perf script --show-task-events`",
			  filtered.filter.recording);
	conv_filter_run_deinit(&filtered.filter);
	return error;
}

struct conv_error *conv_recording_ambiguity(const struct conv_recording *recording)
{
	return conv_error_create(
		CONV_AMBIGUOUS,
		"%s: its samples carry no pid, and the mappings of its processes conflict, so it is "
		"unknown which code they ran; give the perf.data itself, or text from `perf script "
		"--show-mmap-events --show-task-events -F pid,tid,time,event,ip,brstack`",
		conv_trace_info(recording->trace)->name);
}

void conv_recording_warn_of_losses(const struct conv_recording *recording,
				   const struct conv_log *log)
{
	const struct conv_trace_info *info = conv_trace_info(recording->trace);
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
