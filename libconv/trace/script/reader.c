/* The text that `perf script` and SEP print, as events. */
#include <inttypes.h>
#include <stdio.h>

#include "trace/script/build_ids.h"
#include "trace/script/frames.h"
#include "trace/script/names.h"
#include "trace/script/records.h"
#include "trace/script/samples.h"
#include "trace/script/skim.h"

/* A number this long with a blank after it is a thread whose sample has an empty stack. */
enum {
	THREAD_COLUMN_WIDTH = 5
};

/* True times step back now and then, but not this often within their first second. */
enum {
	EARLY_STEPS_BACK_MAX = 16
};

/* What shows whether a sample without branches is whole. */
struct ending {
	size_t column;
	bool is_path;
	bool is_address;
};

struct script_reader {
	struct conv_trace *trace;
	struct conv_lines lines;
	struct conv_script_tasks tasks;
	struct conv_script_triggers triggers;
	struct conv_script_records records;
	struct conv_script_samples samples;
	struct conv_script_build_ids build_ids;

	/* Learnt in any pass. */
	bool has_seen_sample;
	bool has_seen_pid;
	bool records_lack_times;
	bool has_seen_record_time;
	bool has_seen_number;
	bool may_be_cut;
	size_t shortest_bare_frame; /* in digits; 0 if call chains are indented */

	/* Of this pass. */
	struct conv_script_skimmer skimmer;
	uint64_t latest_record_time;
	uint64_t last_time;
	unsigned int early_steps_back;
	uint64_t repeat;
	size_t last_branch_count;
	struct ending last_ending;
	struct ending ending;
	bool is_within_record;
	bool records_lack_names;
};

static bool is_evidently_script(struct conv_scan line)
{
	if (conv_script_record_find(line) || conv_scan_starts_with(line, "# ========") ||
	    conv_script_branches_find(line) < line.end || conv_script_has_branch_flags(line))
		return true;
	struct conv_script_columns columns;
	return conv_script_columns_read(line, line.next, CONV_SCRIPT_NOTHING, &columns) &&
	       columns.is_evident;
}

/* One good line is enough, so that a bad first line is reported as such. */
static bool script_recognises(struct conv_cursor head)
{
	struct conv_scan text = { (const char *)head.next, (const char *)head.next + head.left };
	if (memchr(head.next, '\0', head.left))
		return false;
	bool is_all_comments = true;
	while (!conv_scan_is_done(text)) {
		struct conv_scan line = conv_lines_split(&text);
		if (is_evidently_script(line))
			return true;
		is_all_comments &= conv_script_starts_as_comment(line) || conv_scan_is_done(line);
	}
	return is_all_comments && head.left == CONV_RECOGNISE_SIZE;
}

static struct conv_error *script_open(struct conv_trace *trace)
{
	struct script_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return conv_error_no_memory();
	trace->state = reader;
	trace->info.unmapped_means_linked = true;
	reader->trace = trace;
	reader->samples = (struct conv_script_samples){
		.trace = trace,
		.lines = &reader->lines,
		.tasks = &reader->tasks,
		.triggers = &reader->triggers,
	};
	return NULL;
}

static void script_destroy(void *state)
{
	struct script_reader *reader = state;
	conv_script_tasks_deinit(&reader->tasks);
	conv_script_triggers_deinit(&reader->triggers);
	conv_script_build_ids_deinit(&reader->build_ids);
	conv_buffer_deinit(&reader->records.text);
	conv_script_samples_deinit(&reader->samples);
	free(reader);
}

/* The progress of the pass would count these bytes twice, and pass the size of a file. */
static struct conv_error *find_build_ids(struct script_reader *reader)
{
	struct conv_trace *trace = reader->trace;
	if (!trace->is_piped)
		trace->stream->progress = NULL;
	CONV_TRY(conv_script_build_ids_find(&reader->build_ids, trace->stream));
	trace->stream->progress = trace->progress;
	return NULL;
}

static struct conv_error *script_start(struct conv_trace *trace)
{
	struct script_reader *reader = trace->state;
	/* For old recordings perf prints a time of 0 on every record. */
	if (trace->passes_started > 1 && !reader->has_seen_record_time)
		reader->records_lack_times = true;
	conv_script_tasks_start(&reader->tasks);
	reader->lines = (struct conv_lines){ .stream = trace->stream };
	conv_script_triggers_start(&reader->triggers);
	reader->build_ids.mappings_given = 0;
	reader->skimmer = (struct conv_script_skimmer){ 0 };
	reader->latest_record_time = 0;
	reader->last_time = 0;
	reader->early_steps_back = 0;
	reader->repeat = 1;
	reader->last_branch_count = 0;
	reader->ending = (struct ending){ 0 };
	reader->is_within_record = false;
	reader->records_lack_names = false;
	if (trace->passes_started == 1)
		CONV_TRY(find_build_ids(reader));
	return conv_stream_seek(trace->stream, 0);
}

/* An event whose time cannot be used takes that of the latest record, so that position decides. */
static uint64_t ordering_time(const struct script_reader *reader, uint64_t time_ns)
{
	return reader->records_lack_times ? reader->latest_record_time : time_ns;
}

/* Sorting by the gaps that `--deltatime` prints would part samples from their mappings. */
static struct conv_error *check_time(struct script_reader *reader, uint64_t time_ns)
{
	if (time_ns == 0)
		return NULL;
	reader->early_steps_back += time_ns < reader->last_time && time_ns < CONV_SECOND_NS;
	reader->last_time = time_ns;
	if (reader->early_steps_back < EARLY_STEPS_BACK_MAX)
		return NULL;
	return conv_error_create(CONV_UNSUPPORTED,
				 "%s: line %" PRIu64 ": its times are the gaps between lines; "
				 "run `perf script` without --deltatime",
				 reader->trace->info.name, reader->lines.number);
}

static struct conv_error *read_record(struct script_reader *reader, const char *name_end,
				      const char *start, struct conv_event *event)
{
	const struct conv_lines *lines = &reader->lines;
	reader->skimmer.quiet_since = lines->stream->offset;
	struct conv_script_columns columns;
	struct conv_scan before = { lines->text.next, start };
	if (!conv_script_columns_read(before, name_end, CONV_SCRIPT_NO_IP, &columns))
		return conv_lines_unreadable(lines, before.next, "perf's columns before a record");
	CONV_TRY(conv_script_record_read(&reader->records, lines, start,
					 &reader->trace->info.losses, event));
	reader->is_within_record = event->kind == CONV_EVENT_END;
	event->moment.position = lines->number;
	if (event->kind == CONV_EVENT_END || event->kind == CONV_EVENT_ROUND)
		return NULL;

	CONV_TRY(check_time(reader, columns.time_ns));
	/* The forks that perf makes up for processes already running have no time. */
	if (event->kind == CONV_EVENT_FORK)
		event->parent.is_ancestry_only = columns.has_time && columns.time_ns == 0;
	reader->records_lack_names = conv_scan_is_done(columns.comm);
	reader->records_lack_times |= !columns.has_time;
	reader->has_seen_record_time |= columns.time_ns > 0;
	reader->latest_record_time = CONV_MAX(reader->latest_record_time, columns.time_ns);
	event->moment.time = ordering_time(reader, columns.time_ns);
	return conv_script_tasks_add(&reader->tasks, event);
}

static struct conv_error *append_branches(const struct conv_undecoded *rest,
					  struct conv_branches *branches)
{
	struct conv_lines line = {
		.stream = rest->stream,
		.text = { rest->bytes, rest->bytes + rest->size },
		.number = rest->place,
	};
	CONV_TRY(conv_script_branches_read(&line, line.text, branches));
	if (rest->ignored_flags) {
		conv_vector_for_each(branch, branches)
			branch->flags &= ~rest->ignored_flags;
	}
	return NULL;
}

/* A cut shows against the whole sample before it, which may lie anywhere. */
static bool can_leave_undecoded(const struct script_reader *reader)
{
	const struct conv_trace *trace = reader->trace;
	return trace->undecoded && trace->passes_started > 1 && !reader->may_be_cut &&
	       reader->repeat > 0;
}

static struct conv_error *finish_stack(struct script_reader *reader, struct conv_sample *sample)
{
	struct conv_script_samples *samples = &reader->samples;
	if (sample->branch_count == 0)
		return NULL;
	struct conv_undecoded rest = {
		.bytes = samples->later_branches.next,
		.size = conv_scan_left(samples->later_branches),
		.append_to = append_branches,
		.stream = reader->trace->stream,
		.place = reader->lines.number,
	};
	/* SEP sets these two on ordinary branches. */
	if (reader->records.is_from_sep)
		rest.ignored_flags = CONV_BRANCH_IN_TRANSACTION | CONV_BRANCH_ABORT;
	if (rest.size > 0 && can_leave_undecoded(reader)) {
		*reader->trace->undecoded = rest;
		return NULL;
	}
	CONV_TRY(append_branches(&rest, &samples->branches));
	sample->branches = samples->branches.items;
	sample->branch_count = samples->branches.count;
	return NULL;
}

static struct ending ending_of(struct conv_scan line)
{
	const char *blank = memrchr(line.next, ' ', conv_scan_left(line));
	struct conv_scan last_word = { blank ? blank + 1 : line.next, line.end };
	uint64_t address;
	return (struct ending){
		.column = conv_scan_left(line),
		.is_path = conv_scan_ends_with(line, ")"),
		.is_address = conv_scan_is_hex(last_word, &address),
	};
}

static struct conv_error *read_sample(struct script_reader *reader, struct conv_event *event)
{
	reader->last_ending = reader->ending;
	reader->ending = ending_of(reader->lines.text);
	event->moment.position = reader->lines.number;
	CONV_TRY(conv_script_sample_read(&reader->samples, event));
	CONV_TRY(finish_stack(reader, &event->sample));
	reader->has_seen_sample = true;
	reader->has_seen_pid |= event->pid != CONV_PID_UNKNOWN;

	const struct conv_script_columns *columns = &reader->samples.columns;
	CONV_TRY(check_time(reader, columns->time_ns));
	event->moment.time = columns->has_time ? ordering_time(reader, columns->time_ns)
					       : reader->latest_record_time;
	event->sample.repeat = reader->repeat;
	if (reader->repeat == 0)
		event->kind = CONV_EVENT_END;
	reader->repeat = 1;
	return NULL;
}

/* llvm-profgen's count of the next sample. Unlike an address, it is not indented. */
static bool read_repeat_count(const struct conv_lines *lines, uint64_t *repeat)
{
	struct conv_scan rest = lines->text;
	uint64_t count;
	if (!conv_scan_decimal(&rest, &count) || !conv_scan_is_done(conv_scan_trimmed(rest)))
		return false;
	if (!conv_scan_is_done(rest) && rest.next - lines->text.next >= THREAD_COLUMN_WIDTH)
		return false;
	*repeat = count;
	return true;
}

/* Where call chains are not indented either, a number as long as their frames is one of them. */
static struct conv_error *read_number_or_sample(struct script_reader *reader,
						struct conv_event *event)
{
	uint64_t repeat;
	if (!read_repeat_count(&reader->lines, &repeat))
		return read_sample(reader, event);
	if (!reader->has_seen_number) {
		struct conv_scan ahead;
		CONV_TRY(conv_lines_look_ahead(&reader->lines, CONV_SCRIPT_LOOK_AHEAD, &ahead));
		reader->shortest_bare_frame = conv_script_shortest_bare_frame(ahead);
		reader->has_seen_number = true;
	}
	size_t digits = conv_scan_left(conv_scan_trimmed(reader->lines.text));
	if (reader->shortest_bare_frame > 0 && digits >= reader->shortest_bare_frame)
		return read_sample(reader, event);
	reader->repeat = repeat;
	return NULL;
}

/* The first sample is read all the same, to learn its columns. */
static bool wants_only_records(const struct script_reader *reader)
{
	return reader->trace->pass == CONV_PASS_WITHOUT_SAMPLES && reader->has_seen_sample;
}

/* Leaves the kind CONV_EVENT_END if the line gives no event. */
static struct conv_error *read_line(struct script_reader *reader, struct conv_event *event)
{
	struct conv_trace *trace = reader->trace;
	struct conv_scan line = reader->lines.text;
	const char *record = conv_script_record_find(line);
	if (!record && wants_only_records(reader))
		return NULL;
	/* In text without names, "#" before a record can only take it out. */
	const char *name_end = conv_script_name_end(&reader->lines);
	bool is_comment = conv_script_starts_as_comment(line) &&
			  (name_end == line.next || (record && reader->records_lack_names));
	if (record && record < name_end)
		record = conv_script_record_find((struct conv_scan){ name_end, line.end });
	/* After an address, it is the name of a function. */
	if (record && !is_comment &&
	    !conv_script_columns_have_address((struct conv_scan){ line.next, record }, name_end))
		return read_record(reader, name_end, record, event);
	if (wants_only_records(reader))
		return NULL;

	if (is_comment)
		return conv_script_triggers_describe(&reader->triggers, trace, line);
	/* Namespace and text-poke records go on in indented lines. */
	reader->is_within_record &= conv_scan_starts_with(line, "\t\t") ||
				    conv_scan_starts_with(line, "            Old bytes:") ||
				    conv_scan_starts_with(line, "            New bytes:");
	/* perf's decoder of hardware traces reports its gaps among the samples. */
	if (conv_scan_starts_with(line, " instruction trace error "))
		return NULL;
	if (reader->is_within_record || conv_scan_is_done(conv_scan_trimmed(line)))
		return NULL;
	return read_number_or_sample(reader, event);
}

static size_t count_slashes(struct conv_scan text)
{
	size_t count = 0;
	while (conv_scan_past(&text, "/"))
		count++;
	return count;
}

/* Part of an address is an address too, but perf ends them all in one column. */
static bool ends_sooner(struct ending line, struct ending above)
{
	if (above.is_path)
		return !line.is_path;
	return line.is_address && line.column < above.column;
}

/* Editors drop a file's last newline, so its absence alone is no sign of a cut. */
static bool last_sample_looks_whole(const struct script_reader *reader,
				    const struct conv_sample *sample)
{
	const struct conv_script_columns *columns = &reader->samples.columns;
	if (sample->branch_count < reader->last_branch_count)
		return false;
	if (sample->branch_count == 0)
		return columns->has_ip && columns->is_evident &&
		       !ends_sooner(reader->ending, reader->last_ending);
	struct conv_scan line = { conv_script_name_end(&reader->lines), reader->lines.text.end };
	struct conv_scan stack = { conv_script_branches_find(line), line.end };
	struct conv_scan rest = stack;
	struct conv_scan first = conv_scan_word(&rest);
	/* Paths add slashes of their own; flags come after the last address in any case. */
	if (conv_scan_contains(first, "("))
		return true;
	return count_slashes(stack) == sample->branch_count * count_slashes(first) &&
	       count_slashes(first) > 1;
}

/* Drops what was read from a last line that was cut short, along with its `error`. */
static struct conv_error *check_last_line(struct script_reader *reader, struct conv_error *error,
					  struct conv_event *event)
{
	reader->may_be_cut = true;
	bool is_cut;
	if (error)
		is_cut = conv_error_kind(error) == CONV_DAMAGED;
	else
		is_cut = reader->trace->info.truncated ||
			 (event->kind == CONV_EVENT_SAMPLE &&
			  !last_sample_looks_whole(reader, &event->sample));
	if (!is_cut)
		return error;
	conv_error_destroy(error);
	event->kind = CONV_EVENT_END;
	char how[64];
	snprintf(how, sizeof(how), "line %" PRIu64 " is cut short", reader->lines.number);
	return conv_trace_truncated(reader->trace, reader->trace->info.name, how);
}

static struct conv_error *script_next(struct conv_trace *trace, struct conv_event *event)
{
	struct script_reader *reader = trace->state;
	struct conv_lines *lines = &reader->lines;
	if (conv_script_build_ids_next(&reader->build_ids, event))
		return NULL;
	event->kind = CONV_EVENT_END;
	while (event->kind == CONV_EVENT_END) {
		if (wants_only_records(reader))
			CONV_TRY(conv_script_skim(&reader->skimmer, lines, trace->thread_count));
		CONV_TRY(conv_lines_next(lines));
		if (lines->is_past_end)
			return NULL;
		bool began_on_last_line = lines->lacks_newline;
		struct conv_error *error = read_line(reader, event);
		if (began_on_last_line || (lines->lacks_newline && !lines->is_put_back))
			error = check_last_line(reader, error, event);
		CONV_TRY(error);
		/* Without task records, some samples may belong to no process that is known. */
		if (!trace->info.samples_have_pids && reader->has_seen_pid &&
		    reader->tasks.has_task_records)
			trace->info.samples_have_pids = true;
	}
	if (event->kind == CONV_EVENT_SAMPLE)
		reader->last_branch_count = event->sample.branch_count;
	return NULL;
}

const struct conv_reader conv_script_reader = {
	.format = "script text",
	.recognises = script_recognises,
	.open = script_open,
	.destroy = script_destroy,
	.start = script_start,
	.next = script_next,
};
