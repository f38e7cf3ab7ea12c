#include "trace/script/samples.h"

#include <inttypes.h>

#include "trace/script/frames.h"
#include "trace/script/names.h"

enum {
	FRAMES_MAX = 65536,
	/* Offsets show themselves in the first few stacks. */
	STACKS_CHECKED_MAX = 256,
};

void conv_script_samples_deinit(struct conv_script_samples *samples)
{
	conv_buffer_deinit(&samples->comm);
	conv_vector_deinit(&samples->branches);
	conv_vector_deinit(&samples->frames);
	conv_vector_deinit(&samples->call_chain);
}

static struct conv_error *unusable(const struct conv_lines *lines, uint64_t number, const char *why)
{
	return conv_error_create(CONV_UNSUPPORTED, "%s: line %" PRIu64 ": %-s", lines->stream->name,
				 number, why);
}

/* A damaged or symbolic entry would otherwise pass for a symbol. */
static struct conv_error *check_for_stray_branches(const struct conv_lines *lines,
						   struct conv_scan text)
{
	bool has_address = conv_scan_contains(text, "/0x");
	if (!has_address && !conv_script_has_branch_flags(text))
		return NULL;
	if (has_address || conv_scan_contains(text, " 0x"))
		return conv_lines_unreadable(lines, text.next, "a branch stack with whole entries");
	return unusable(lines, lines->number,
			"its branches are symbols, not addresses; run `perf script` with "
			"`-F brstack` in place of `brstacksym`");
}

static void name_task(const struct conv_script_samples *samples, struct conv_event *event)
{
	const struct conv_script_columns *columns = &samples->columns;
	event->pid = CONV_PID_UNKNOWN;
	event->tid = CONV_PID_UNKNOWN;
	if (columns->ids == CONV_SCRIPT_NO_ID)
		return;
	if (columns->tid != UINT32_MAX)
		event->tid = columns->tid;
	bool has_pid = columns->ids == CONV_SCRIPT_BOTH_IDS && columns->pid != UINT32_MAX;
	uint32_t id = has_pid ? columns->pid : event->tid;
	const struct conv_script_tasks *tasks = samples->tasks;
	if (conv_script_tasks_process_of(tasks, id, &event->pid)) {
		if (has_pid)
			event->pid = id;
		return;
	}
	/* Threads and forked children map nothing themselves, so only task records place them. */
	bool is_stray = id != 0 && !tasks->has_task_records && tasks->mappings.count > 0;
	if (!is_stray)
		event->pid = id;
}

static struct conv_error *read_first_branch(struct conv_script_samples *samples, const char *start)
{
	samples->later_branches = (struct conv_scan){ start, samples->lines->text.end };
	return conv_script_branch_read(samples->lines, &samples->later_branches,
				       &samples->branches);
}

static struct conv_error *read_columns(struct conv_script_samples *samples)
{
	const struct conv_lines *lines = samples->lines;
	struct conv_scan after_name = { conv_script_name_end(lines), lines->text.end };
	after_name.end = conv_script_branches_find(after_name);
	struct conv_scan text = { lines->text.next, after_name.end };
	enum conv_script_sequel sequel = CONV_SCRIPT_BRANCHES;
	if (text.end == lines->text.end)
		sequel = lines->precedes_tab ? CONV_SCRIPT_NO_IP : CONV_SCRIPT_NOTHING;
	if (memchr(after_name.next, '/', conv_scan_left(after_name)))
		CONV_TRY(check_for_stray_branches(lines, after_name));
	if (!conv_script_columns_read(text, after_name.next, sequel, &samples->columns))
		return conv_lines_unreadable(lines, text.next,
					     "a sample, a PERF_RECORD line or a # comment");
	return read_first_branch(samples, text.end);
}

/* perf prints ":TID" for a thread whose name it does not know. */
static bool is_name(struct conv_scan comm)
{
	uint32_t tid;
	if (conv_scan_literal(&comm, ":") && !conv_scan_id(&comm, &tid))
		return true;
	return !conv_scan_is_done(comm);
}

static struct conv_error *take_columns(struct conv_script_samples *samples,
				       struct conv_event *event)
{
	const struct conv_script_columns *columns = &samples->columns;
	name_task(samples, event);
	event->name = NULL;
	if (is_name(columns->comm)) {
		samples->comm.bytes.count = 0;
		conv_buffer_append(&samples->comm, columns->comm.next,
				   conv_scan_left(columns->comm));
		event->name = conv_buffer_text(&samples->comm);
		CONV_TRY(conv_buffer_status(&samples->comm));
	}
	uint32_t trigger;
	CONV_TRY(conv_script_triggers_find(samples->triggers, samples->trace, columns->event,
					   &trigger));
	event->kind = CONV_EVENT_SAMPLE;
	event->sample = (struct conv_sample){
		.trigger = trigger,
		.cpu = columns->cpu,
		.runtime_addr = columns->runtime_addr,
		.time_ns = columns->time_ns,
		.period = columns->period ? columns->period
					  : samples->trace->info.triggers.items[trigger].period,
		.repeat = 1,
	};
	return NULL;
}

static bool is_frame(const struct conv_script_samples *samples, struct conv_scan line)
{
	if (samples->lone_addresses_are_frames && conv_script_is_lone_address(line))
		return true;
	return conv_scan_starts_with(line, "\t") && conv_script_branches_find(line) == line.end &&
	       !conv_scan_is_done(conv_scan_trimmed(line));
}

static struct conv_error *add_frame(struct conv_script_samples *samples)
{
	const struct conv_lines *lines = samples->lines;
	struct conv_script_frame frame = { 0 };
	struct conv_scan path;
	if (!conv_script_frame_read(lines->text, &frame.printed, &path))
		return conv_lines_unreadable(lines, lines->text.next,
					     "a hex address, as part of a call chain");
	if (conv_script_is_inlined(lines->text))
		return NULL;
	if (samples->frames.count == FRAMES_MAX)
		return conv_error_create(CONV_LIMIT,
					 "%s: line %" PRIu64 ": a call chain has more than %d "
					 "entries; run `perf script` with -G",
					 lines->stream->name, lines->number, FRAMES_MAX);
	frame.has_path = !conv_scan_is_done(path);
	if (frame.has_path)
		frame.path =
			conv_strings_find(&samples->tasks->paths, path.next, conv_scan_left(path));
	return conv_vector_push(&samples->frames, frame) ? NULL : conv_error_no_memory();
}

/* The branches end a sample. Without them, the first line that is not its own does. */
static struct conv_error *read_later_lines(struct conv_script_samples *samples)
{
	struct conv_lines *lines = samples->lines;
	while (samples->branches.count == 0) {
		CONV_TRY(conv_lines_next(lines));
		if (is_frame(samples, lines->text)) {
			CONV_TRY(add_frame(samples));
			continue;
		}
		struct conv_scan text = { lines->text.next,
					  conv_script_branches_find(lines->text) };
		bool is_only_branches =
			text.end < lines->text.end && conv_scan_is_done(conv_scan_trimmed(text));
		if ((!is_only_branches && !conv_script_is_source_line(text)) ||
		    conv_script_name_end(lines) > lines->text.next) {
			conv_lines_put_back(lines);
			return NULL;
		}
		if (conv_script_is_inlined(text) && samples->frames.count > 0)
			samples->frames.count--;
		CONV_TRY(read_first_branch(samples, text.end));
	}
	return NULL;
}

static void warn_of_cut_chain(struct conv_script_samples *samples, uint64_t line_number)
{
	if (samples->warned_of_cut_chain || samples->branches.count == 0)
		return;
	samples->warned_of_cut_chain = true;
	conv_warn(samples->trace->lasting_log, CONV_LOST_DATA,
		  "%s: line %" PRIu64 ": call chains hold offsets that fit several files, so "
		  "calling contexts are cut short; run `perf script` with `dso` in -F, or give "
		  "perf.data itself",
		  samples->lines->stream->name, line_number);
}

/* The chain ends before the first frame that cannot be placed. Its leaf is the sample's address. */
static struct conv_error *place_frames(struct conv_script_samples *samples, uint64_t line_number,
				       struct conv_event *event)
{
	uint64_t nearby_runtime_addr = samples->branches.count ? samples->branches.items[0].to : 0;
	samples->call_chain.count = 0;
	conv_vector_for_each(frame, &samples->frames) {
		uint64_t runtime_addr;
		if (!conv_script_tasks_place_frame(samples->tasks, event->pid, *frame,
						   nearby_runtime_addr, &runtime_addr))
			break;
		if (!conv_vector_push(&samples->call_chain, runtime_addr))
			return conv_error_no_memory();
		nearby_runtime_addr = 0;
	}
	if (samples->call_chain.count < samples->frames.count)
		warn_of_cut_chain(samples, line_number);
	if (samples->call_chain.count > 0)
		event->sample.runtime_addr = samples->call_chain.items[0];
	else if (samples->frames.count > 0 && samples->branches.count == 0)
		return unusable(samples->lines, line_number,
				"its call chain holds offsets, and does not say into which files; "
				"run `perf script` with -G, or add `dso` to -F");
	return NULL;
}

/* `brstackoff` is spelled like `brstack`; only the mappings give it away. */
static struct conv_error *check_for_offsets(struct conv_script_samples *samples,
					    uint64_t line_number, const struct conv_event *event)
{
	if (samples->branches.count == 0 || samples->stacks_checked == STACKS_CHECKED_MAX)
		return NULL;
	samples->stacks_checked++;
	uint64_t printed = samples->branches.items[0].to;
	if (printed == 0 || !conv_script_tasks_is_offset(samples->tasks, event->pid, printed,
							 event->sample.runtime_addr))
		return NULL;
	return unusable(samples->lines, line_number,
			"its branches are offsets into files, not addresses; run `perf script` "
			"with `-F brstack` in place of `brstackoff`");
}

/* Scripts written for llvm-profgen may indent their call chains with blanks, or not at all. */
static struct conv_error *classify_lone_addresses(struct conv_script_samples *samples)
{
	if (samples->has_met_lone_address || !conv_script_is_lone_address(samples->lines->text))
		return NULL;
	struct conv_scan ahead;
	CONV_TRY(conv_lines_look_ahead(samples->lines, CONV_SCRIPT_LOOK_AHEAD, &ahead));
	samples->has_met_lone_address = true;
	samples->lone_addresses_are_frames = !conv_scan_starts_with(samples->lines->text, "\t") &&
					     conv_script_starts_with_call_chain(ahead);
	return NULL;
}

struct conv_error *conv_script_sample_read(struct conv_script_samples *samples,
					   struct conv_event *event)
{
	uint64_t line_number = samples->lines->number;
	samples->branches.count = 0;
	samples->later_branches = (struct conv_scan){ 0 };
	samples->frames.count = 0;
	CONV_TRY(classify_lone_addresses(samples));
	if (is_frame(samples, samples->lines->text)) {
		samples->columns = (struct conv_script_columns){ 0 };
		CONV_TRY(add_frame(samples));
	} else {
		CONV_TRY(read_columns(samples));
	}
	CONV_TRY(take_columns(samples, event));
	CONV_TRY(read_later_lines(samples));
	CONV_TRY(place_frames(samples, line_number, event));

	event->sample.branches = samples->branches.items;
	event->sample.branch_count = samples->branches.count;
	event->sample.call_chain = samples->call_chain.items;
	event->sample.call_chain_length = samples->call_chain.count;
	return check_for_offsets(samples, line_number, event);
}
