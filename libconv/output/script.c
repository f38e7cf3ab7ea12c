#include "output/script.h"
#include "trace/script/writer.h"

struct exporter {
	struct conv_recording recording;
	struct conv_output *output;
	struct conv_buffer text;
	bool left_out_stacks;
};

static void exporter_deinit(struct exporter *exporter)
{
	conv_buffer_deinit(&exporter->text);
	conv_recording_deinit(&exporter->recording);
}

static struct conv_error *take_sample(void *context, const struct conv_event *original,
				      const struct conv_view *view)
{
	struct exporter *exporter = context;
	struct conv_event event = *original;
	const struct conv_trigger *trigger =
		conv_recording_trigger(&exporter->recording, event.sample.trigger);
	/* In text, such a stack would pass for a history of all taken branches. */
	if (trigger->branch_mode != CONV_BRANCHES_ALL && event.sample.branch_count > 0) {
		event.sample.branch_count = 0;
		exporter->left_out_stacks = true;
	}
	if (event.sample.period == 0)
		event.sample.period = trigger->period;
	conv_script_write(&exporter->text, &event, event.name ? event.name : view->state->name,
			  trigger->name);
	return conv_write_if_due(exporter->output, &exporter->text);
}

static struct conv_error *take_other(void *context, const struct conv_event *original)
{
	struct exporter *exporter = context;
	struct conv_tree *tree = &exporter->recording.tree;
	struct conv_event event = *original;
	if (event.kind == CONV_EVENT_BUILD_ID)
		return NULL;
	struct conv_view view;
	CONV_TRY(conv_tree_view(tree, event.pid, event.moment, &view));
	const char *name = view.state->name;

	/* Text has no list of build ids, so each mapping carries its own. */
	struct conv_listed_build listed;
	if (event.kind == CONV_EVENT_MAP && !event.map.build_id) {
		listed = conv_modules_listed_build(&tree->modules, event.map.path);
		if (listed.build_id.size > 0 && !listed.is_mixed)
			event.map.build_id = &listed.build_id;
	}
	conv_script_write(&exporter->text, &event, name, NULL);

	/* Nor can it say that a child inherits nothing, except by an exec. */
	if (event.kind == CONV_EVENT_FORK && event.parent.is_ancestry_only &&
	    event.parent.pid != event.pid) {
		event.kind = CONV_EVENT_EXEC;
		event.name = name ? name : "[unknown]";
		conv_script_write(&exporter->text, &event, name, NULL);
	}
	return conv_write_if_due(exporter->output, &exporter->text);
}

struct conv_error *conv_write_script(struct conv_stream **stream,
				     const struct conv_read_options *options,
				     struct conv_output *output)
{
	CONV_CLEANUP(exporter_deinit) struct exporter exporter = { .output = output };
	struct conv_sample_sink events = { take_sample, take_other, &exporter,
					   .needs_order = true };
	CONV_TRY(conv_recording_read(&exporter.recording, stream, options, events));

	const struct conv_recording *recording = &exporter.recording;
	const char *name = conv_trace_info(recording->trace)->name;
	conv_recording_warn_of_losses(recording, options->trace.log);
	if (exporter.left_out_stacks)
		conv_warn(
			options->trace.log, CONV_LOST_DATA,
			"%s: its stacks hold only calls or some other kinds of branch, and are left "
			"out; record with `perf record -b`",
			name);
	if (recording->samples_read == recording->samples_filtered)
		conv_warn(options->trace.log, CONV_NO_SAMPLES,
			  "%s: there is no sample to write; `hwpgo inspect` says why", name);
	return conv_output_write(output, &exporter.text);
}
