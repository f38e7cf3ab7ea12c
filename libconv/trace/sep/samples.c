#include "trace/sep/samples.h"

#include <inttypes.h>
#include <stdio.h>

#include "trace/sep/events.h"

enum {
	CPU_MASK = 0xfff,
	FLAGS_EVENT_ID_SHIFT = 20,
	FLAGS_EVENT_ID_MASK = 0xff,
	FLAG_WIDE_IP = 1 << 29,
	FLAG_SYSTEM_PID = 1 << 30,
	SAMPLE_SIZE_MAX = 1 << 20,
};

void conv_sep_samples_deinit(struct conv_sep_samples *samples)
{
	conv_table_deinit(&samples->triggers);
	conv_vector_deinit(&samples->activities);
	conv_table_deinit(&samples->activity_by_pid);
}

/* The record is overrun if the file ends first. */
static struct conv_error *take_record(const struct conv_sep_file *file, struct conv_cursor *record)
{
	struct conv_stream *stream = file->trace->stream;
	struct conv_cursor ahead;
	CONV_TRY(conv_stream_peek(stream, file->samples.record_size, &ahead));
	*record = conv_cursor_split(&ahead, file->samples.record_size);
	conv_stream_consume(stream, record->left);
	return NULL;
}

/* Both kinds of core of a hybrid CPU have one event id, so a .tb7 needs the descriptor. */
static uint32_t event_key_of(const struct conv_sep_file *file, struct conv_cursor record)
{
	if (file->is_tb7)
		return conv_sep_u32(record, CONV_SEP_SAMPLE_DESCRIPTOR);
	uint32_t flags = conv_sep_u32(record, CONV_SEP_SAMPLE_FLAGS);
	return flags >> FLAGS_EVENT_ID_SHIFT & FLAGS_EVENT_ID_MASK;
}

/* The driver writes all ones for samples that the hardware buffered. */
static uint32_t task_of(struct conv_cursor record, uint64_t field)
{
	uint32_t id = conv_sep_u32(record, field);
	bool is_known = conv_sep_u32(record, CONV_SEP_SAMPLE_FLAGS) & FLAG_SYSTEM_PID;
	return is_known && id != UINT32_MAX ? id : CONV_PID_UNKNOWN;
}

static uint64_t time_of(const struct conv_sep_file *file, struct conv_cursor record)
{
	return conv_sep_time_ns(file, conv_sep_u64(record, CONV_SEP_SAMPLE_TIME));
}

/* In 32-bit code the high half holds the processor's flags. */
static uint64_t address_of(struct conv_cursor record)
{
	if (conv_sep_u32(record, CONV_SEP_SAMPLE_FLAGS) & FLAG_WIDE_IP)
		return conv_sep_u64(record, CONV_SEP_SAMPLE_IP);
	return conv_sep_u32(record, CONV_SEP_SAMPLE_IP);
}

const struct conv_sep_activity *conv_sep_activity_of(const struct conv_sep_samples *samples,
						     uint32_t pid)
{
	uint64_t position = conv_table_get(&samples->activity_by_pid, pid);
	return position ? &samples->activities.items[position - 1] : NULL;
}

static struct conv_error *note_activity(struct conv_sep_samples *samples, uint32_t pid,
					uint64_t time)
{
	uint64_t position = conv_table_get(&samples->activity_by_pid, pid);
	if (position > 0) {
		struct conv_sep_activity *activity = &samples->activities.items[position - 1];
		activity->first_ns = CONV_MIN(activity->first_ns, time);
		activity->last_ns = CONV_MAX(activity->last_ns, time);
		return NULL;
	}
	if (!conv_vector_push(&samples->activities, (struct conv_sep_activity){ time, time }) ||
	    !conv_table_set(&samples->activity_by_pid, pid, samples->activities.count))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *scan(struct conv_sep_samples *samples, const struct conv_sep_file *file)
{
	CONV_TRY(conv_stream_seek(file->trace->stream, file->samples.offset));
	for (; samples->count < file->samples.record_count; samples->count++) {
		struct conv_cursor record;
		CONV_TRY(take_record(file, &record));
		if (record.overrun)
			break;
		uint32_t key = event_key_of(file, record);
		if (!conv_table_get(&samples->triggers, key))
			CONV_TRY(conv_sep_event_add_unnamed(file->trace, &samples->triggers, key));
		CONV_TRY(note_activity(samples, task_of(record, CONV_SEP_SAMPLE_PID),
				       time_of(file, record)));
	}
	return NULL;
}

static struct conv_error *check_end(const struct conv_sep_samples *samples,
				    const struct conv_sep_file *file)
{
	struct conv_trace *trace = file->trace;
	if (samples->count < file->samples.record_count) {
		char how[96];
		snprintf(how, sizeof(how), "it holds %" PRIu64 " of its %" PRIu64 " samples",
			 samples->count, file->samples.record_count);
		return conv_trace_truncated(trace, trace->info.name, how);
	}
	CONV_TRY(conv_stream_seek(trace->stream, file->end));
	if (trace->stream->offset == file->end)
		return NULL;
	return conv_trace_truncated(trace, trace->info.name,
				    "it ends inside the tables that follow its samples");
}

static bool has_one_sample_size(struct conv_sep_section section)
{
	return section.record_size >= CONV_SEP_SAMPLE_COMMON_SIZE &&
	       section.record_size <= SAMPLE_SIZE_MAX &&
	       conv_saturating_multiply(section.record_count, section.record_size) == section.size;
}

struct conv_error *conv_sep_samples_scan(struct conv_sep_samples *samples,
					 struct conv_sep_file *file)
{
	struct conv_trace *trace = file->trace;
	if (file->samples.size + file->samples.record_count > 0 &&
	    !has_one_sample_size(file->samples))
		return conv_error_create(CONV_DAMAGED,
					 "%s: damaged, or its samples differ in size: the %" PRIu64
					 " bytes at offset %#" PRIx64 " are not %" PRIu64
					 " samples of %" PRIu32
					 " bytes; copy it again, or " CONV_SEP_SCRIPT_REMEDY,
					 trace->info.name, file->samples.size, file->samples.offset,
					 file->samples.record_count, file->samples.record_size);
	CONV_TRY(conv_sep_events_read(file, &samples->triggers));
	size_t named = trace->info.triggers.count;
	CONV_TRY(scan(samples, file));
	size_t unnamed = trace->info.triggers.count - named;
	if (unnamed > 0)
		conv_warn(trace->log, CONV_DAMAGED,
			  "%s: its list of events is damaged or lacks %zu event%s with samples; "
			  "going on with numbers for names",
			  trace->info.name, unnamed, conv_plural(unnamed));
	return check_end(samples, file);
}

struct conv_error *conv_sep_sample_read(const struct conv_sep_samples *samples,
					const struct conv_sep_file *file, struct conv_event *event)
{
	const struct conv_trace *trace = file->trace;
	struct conv_cursor record;
	CONV_TRY(take_record(file, &record));
	uint64_t position = conv_table_get(&samples->triggers, event_key_of(file, record));
	if (record.overrun || position == 0)
		return conv_error_create(CONV_IO,
					 "%s: the file changed while it was being read; try again "
					 "once nothing is writing to it",
					 trace->info.name);
	*event = (struct conv_event){
		.kind = CONV_EVENT_SAMPLE,
		.pid = task_of(record, CONV_SEP_SAMPLE_PID),
		.tid = task_of(record, CONV_SEP_SAMPLE_TID),
		.moment.time = time_of(file, record),
	};
	event->sample = (struct conv_sample){
		.trigger = (uint32_t)(position - 1),
		.cpu = conv_sep_u32(record, CONV_SEP_SAMPLE_CPU) & CPU_MASK,
		.runtime_addr = address_of(record),
		.time_ns = event->moment.time,
		.period = trace->info.triggers.items[position - 1].period,
		.repeat = 1,
	};
	return NULL;
}
