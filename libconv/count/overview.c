#include "count/overview.h"

#define HOW_TO_GET_STACKS \
	"Use `perf record -b` if you can, and for script text `perf script -F +brstack`."

struct taker {
	struct conv_overview *overview;
	struct conv_table samples_by_module; /* by index */
	uint64_t unmapped;
	struct conv_strings paths; /* numbered like the overview's modules, until they are sorted */
	bool has_mapped_stack;
	bool is_ambiguous;
};

void conv_overview_deinit(struct conv_overview *overview)
{
	conv_vector_deinit(&overview->events);
	conv_vector_deinit(&overview->processes);
	conv_vector_deinit(&overview->modules);
	conv_jit_account_deinit(&overview->jit);
	conv_recording_deinit(&overview->recording);
}

static void taker_deinit(struct taker *taker)
{
	conv_table_deinit(&taker->samples_by_module);
	conv_strings_deinit(&taker->paths);
}

/* Gives every trigger and process that is known so far its row. */
static struct conv_error *add_rows(struct conv_overview *overview)
{
	const struct conv_processes *processes = &overview->recording.tree.processes;
	while (overview->events.count <
	       conv_trace_info(overview->recording.trace)->triggers.count) {
		if (!conv_vector_push(&overview->events, (struct conv_overview_event){ 0 }))
			return conv_error_no_memory();
	}
	while (overview->processes.count < processes->count) {
		struct conv_overview_process row = {
			.process = processes->items[overview->processes.count]
		};
		if (!conv_vector_push(&overview->processes, row))
			return conv_error_no_memory();
	}
	return NULL;
}

static void count_for_event(struct taker *taker, const struct conv_view *view,
			    const struct conv_sample *sample)
{
	struct conv_overview *overview = taker->overview;
	struct conv_overview_event *event = &overview->events.items[sample->trigger];
	uint64_t entries = conv_saturating_multiply(sample->branch_count, sample->repeat);
	conv_accumulate(&event->samples, sample->repeat);
	conv_accumulate(&event->branch_entries, entries);
	conv_accumulate(&overview->branch_entries, entries);
	if (sample->call_chain_length > 0)
		conv_accumulate(&event->samples_with_call_chains, sample->repeat);
	if (entries == 0 ||
	    conv_recording_trigger(&overview->recording, sample->trigger)->branch_mode !=
		    CONV_BRANCHES_ALL)
		return;
	conv_accumulate(&event->samples_with_branches, sample->repeat);
	for (size_t i = 0; i < sample->branch_count && !taker->has_mapped_stack; i++)
		taker->has_mapped_stack =
			conv_view_find(view, sample->branches[i].to).module != NULL;
}

static void count_time(struct conv_overview *overview, uint64_t time_ns)
{
	if (time_ns > 0 && (overview->first_time_ns == 0 || time_ns < overview->first_time_ns))
		overview->first_time_ns = time_ns;
	overview->last_time_ns = CONV_MAX(overview->last_time_ns, time_ns);
}

static struct conv_error *take_sample(void *context, const struct conv_event *event,
				      const struct conv_view *view)
{
	struct taker *taker = context;
	struct conv_overview *overview = taker->overview;
	const struct conv_sample *sample = &event->sample;
	CONV_TRY(add_rows(overview));
	count_for_event(taker, view, sample);
	count_time(overview, sample->time_ns);

	struct conv_overview_process *process = &overview->processes.items[view->process->index];
	conv_accumulate(&process->samples, sample->repeat);
	if (event->name && (!process->name || event->pid == event->tid)) {
		process->name = conv_strings_intern(&overview->recording.tree.names, event->name,
						    strlen(event->name));
		if (!process->name)
			return conv_error_no_memory();
	}

	const struct conv_module *module = conv_view_find(view, sample->runtime_addr).module;
	if (module && module->is_anonymous)
		CONV_TRY(conv_jit_account_add(&overview->jit, &overview->recording.tree, view,
					      event));
	if (!module)
		conv_accumulate(&taker->unmapped, sample->repeat);
	else if (!conv_table_add(&taker->samples_by_module, module->index, sample->repeat))
		return conv_error_no_memory();
	return NULL;
}

static void complete_events(struct conv_overview *overview)
{
	for (uint32_t i = 0; i < overview->events.count; i++) {
		const struct conv_trigger *trigger =
			conv_recording_trigger(&overview->recording, i);
		overview->events.items[i].name = trigger->name;
		overview->events.items[i].period = trigger->period;
	}
}

/* Children come after their parents, so going backwards sums whole families. */
static void complete_processes(struct conv_overview *overview)
{
	for (size_t i = overview->processes.count; i > 0; i--) {
		struct conv_overview_process *row = &overview->processes.items[i - 1];
		const struct conv_process *process = row->process;
		if (conv_vector_last(&process->states)->name)
			row->name = conv_vector_last(&process->states)->name;
		conv_accumulate(&row->family_samples, row->samples);
		if (process->parent)
			conv_accumulate(
				&overview->processes.items[process->parent->index].family_samples,
				row->family_samples);
	}
}

/* Builds of one path share a row, as they do in perf's reports. */
static struct conv_error *add_module(struct taker *taker, struct conv_overview_module module)
{
	struct conv_overview *overview = taker->overview;
	const char *path = conv_strings_intern(&taker->paths, module.path, strlen(module.path));
	if (!path)
		return conv_error_no_memory();
	if (conv_strings_number(path) == overview->modules.count)
		return conv_vector_push(&overview->modules, module) ? NULL : conv_error_no_memory();
	struct conv_overview_module *row = &overview->modules.items[conv_strings_number(path)];
	conv_accumulate(&row->samples, module.samples);
	if (!conv_build_id_matches(&row->build_id, &module.build_id))
		row->build_id.size = 0;
	return NULL;
}

static int compare_modules(const void *left, const void *right)
{
	const struct conv_overview_module *a = left;
	const struct conv_overview_module *b = right;
	if (a->samples != b->samples)
		return CONV_COMPARE(b->samples, a->samples);
	return strcmp(a->path, b->path);
}

static struct conv_error *list_modules(struct taker *taker)
{
	const struct conv_modules *modules = &taker->overview->recording.tree.modules;
	for (size_t i = 0; i < modules->all.count; i++) {
		const struct conv_module *module = modules->all.items[i];
		struct conv_overview_module row = {
			.path = conv_module_is_kernel(module) ? CONV_KERNEL_PATH : module->path,
			.samples = conv_table_get(&taker->samples_by_module, i),
		};
		if (row.samples == 0)
			continue;
		struct conv_listed_build build = conv_module_build(modules, module);
		if (!build.is_mixed)
			row.build_id = build.build_id;
		taker->is_ambiguous |= strcmp(row.path, CONV_AMBIGUOUS_PATH) == 0;
		CONV_TRY(add_module(taker, row));
	}
	struct conv_overview_module unknown = { .path = CONV_UNKNOWN_PATH,
						.samples = taker->unmapped };
	if (unknown.samples > 0)
		CONV_TRY(add_module(taker, unknown));
	conv_vector_sort(&taker->overview->modules, compare_modules);
	return NULL;
}

static const char *why_useless(const struct taker *taker)
{
	const struct conv_recording *recording = &taker->overview->recording;
	if (recording->samples_read == 0 && conv_trace_info(recording->trace)->aux_bytes > 0)
		return "No profile: it holds only AUX data (Intel PT, Arm SPE or CoreSight). Turn that "
		       "into samples with `perf inject --itrace`, or record with `perf record -b`.";
	if (recording->samples_read == 0)
		return "No profile: it has no samples. Record a longer run, or with a shorter period.";
	if (recording->samples_read == recording->samples_filtered)
		return "No profile: the filter passes no sample.";
	if (taker->is_ambiguous)
		return "No profile: its samples carry no pid, and its mappings conflict.";
	if (taker->samples_by_module.count == 0 && !taker->has_mapped_stack)
		return "No profile: no sample lies in a recorded mapping. Script text needs "
		       "`perf script --show-mmap-events`.";
	return NULL;
}

static void give_verdict(const struct taker *taker)
{
	struct conv_overview *overview = taker->overview;
	overview->verdict = why_useless(taker);
	if (overview->verdict) {
		overview->usefulness = CONV_GOOD_FOR_NOTHING;
		return;
	}
	overview->usefulness = taker->has_mapped_stack ? CONV_GOOD_FOR_BRANCH_PROFILE
						       : CONV_GOOD_FOR_ADDRESS_PROFILE;
	uint64_t usable = 0;
	conv_vector_for_each(event, &overview->events)
		conv_accumulate(&usable, taker->has_mapped_stack ? event->samples_with_branches
								 : event->samples);
	bool is_thin = usable < CONV_SAMPLES_MIN;
	if (taker->has_mapped_stack && is_thin)
		overview->verdict = "Too thin for a good profile: few samples have branch stacks. "
				    "Record a longer run.";
	else if (taker->has_mapped_stack)
		overview->verdict = "Good for a full profile: its samples have branch stacks. "
				    "`hwpgo check` says whether there are enough.";
	else if (is_thin)
		overview->verdict =
			"Too thin for a good profile: it has few samples, and no stacks of all "
			"taken branches. Record a longer run. " HOW_TO_GET_STACKS;
	else
		overview->verdict =
			"Good only for a weaker profile, estimated from addresses: it has no "
			"stacks of all taken branches. " HOW_TO_GET_STACKS;
}

struct conv_error *conv_overview_take(struct conv_overview *overview, struct conv_stream **stream,
				      const struct conv_read_options *options,
				      const struct conv_jit_options *jit_options)
{
	CONV_CLEANUP(taker_deinit) struct taker taker = { .overview = overview };
	struct conv_sample_sink sink = { .take_sample = take_sample, .context = &taker };
	overview->jit.options = *jit_options;
	CONV_TRY(conv_recording_read(&overview->recording, stream, options, sink));
	CONV_TRY(add_rows(overview));
	complete_events(overview);
	complete_processes(overview);
	CONV_TRY(list_modules(&taker));
	CONV_TRY(conv_jit_account_complete(&overview->jit, &overview->recording.tree,
					   options->trace.log));
	if (taker.is_ambiguous)
		conv_warn_error(options->trace.log, conv_recording_ambiguity(&overview->recording));
	give_verdict(&taker);
	return NULL;
}
