/* perf.data as events: the records of the data section, then the build ids that follow it. */
#include "trace/perf/decode.h"
#include "trace/perf/features.h"

struct perf_reader {
	struct conv_trace *trace;
	struct conv_perf_header header;
	struct conv_perf_attrs attrs;
	/* Stands in for the attribute of samples whose id no attribute has. */
	struct conv_perf_attr unknown_attr;
	bool has_unknown_attr;

	struct conv_perf_records records;
	bool records_ended;
	uint64_t position;

	struct conv_buffer build_ids;
	size_t build_id_bytes_returned;
	struct conv_perf_scratch scratch;
};

static struct conv_error *perf_open(struct conv_trace *trace)
{
	struct perf_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return conv_error_no_memory();
	trace->state = reader;
	reader->trace = trace;
	CONV_TRY(conv_perf_header_read(trace->stream, &reader->header));
	if (reader->header.is_pipe_mode)
		return NULL;
	return conv_perf_attrs_read_section(&reader->attrs, trace, &reader->header);
}

static void perf_destroy(void *state)
{
	struct perf_reader *reader = state;
	conv_perf_attrs_deinit(&reader->attrs);
	conv_buffer_deinit(&reader->build_ids);
	free(reader);
}

static struct conv_error *perf_start(struct conv_trace *trace)
{
	struct perf_reader *reader = trace->state;
	struct conv_perf_section data = reader->header.data;
	reader->records = (struct conv_perf_records){
		.trace = trace,
		.stream = trace->stream,
		.end = data.size > 0 ? data.offset + data.size : CONV_SIZE_UNKNOWN,
		.unfinished = data.size == 0 && !reader->header.is_pipe_mode,
	};
	reader->records_ended = false;
	reader->position = 0;
	reader->build_id_bytes_returned = 0;
	return conv_stream_seek(trace->stream, data.offset);
}

static bool is_first_pass(const struct perf_reader *reader)
{
	return reader->trace->passes_started == 1;
}

static struct conv_error *add_unknown_attr(struct perf_reader *reader)
{
	if (reader->has_unknown_attr)
		return NULL;
	reader->has_unknown_attr = true;
	reader->unknown_attr.trigger = (uint32_t)reader->trace->info.triggers.count;
	return conv_trace_add_trigger(reader->trace, (struct conv_trigger){ .name = "[unknown]" });
}

static struct conv_error *read_sample(struct perf_reader *reader, struct conv_cursor *body,
				      struct conv_event *event)
{
	const struct conv_perf_attr *attr = conv_perf_attr_of_sample(&reader->attrs, *body);
	if (!attr) {
		CONV_TRY(add_unknown_attr(reader));
		attr = &reader->unknown_attr;
	}
	conv_perf_decode_sample(attr, body, &reader->scratch, event);
	event->moment.time = reader->attrs.lacks_time ? 0 : event->sample.time_ns;
	return NULL;
}

/* Returns whether the record gave an event. */
static bool read_change(struct perf_reader *reader, struct conv_perf_record *record,
			struct conv_event *event)
{
	switch (record->type) {
	case CONV_PERF_MMAP:
	case CONV_PERF_MMAP2:
		if (!conv_perf_decode_map(record, &reader->scratch, event))
			return false;
		break;
	case CONV_PERF_COMM:
		conv_perf_decode_name(record, event);
		break;
	case CONV_PERF_FORK:
	case CONV_PERF_EXIT:
		conv_perf_decode_fork_or_exit(record, event);
		break;
	case CONV_PERF_HEADER_BUILD_ID:
		return conv_perf_decode_build_id(record, &reader->scratch, event);
	case CONV_PERF_FINISHED_ROUND:
		event->kind = CONV_EVENT_ROUND;
		return true;
	default:
		return false;
	}
	event->moment.time = conv_perf_trailer_time(&reader->attrs, record->body);
	return true;
}

static void count_losses(struct conv_recorder_losses *losses, struct conv_perf_record *record)
{
	if (record->type == CONV_PERF_LOST) {
		conv_cursor_u64(&record->body); /* the event's id */
		conv_accumulate(&losses->lost_records, conv_cursor_u64(&record->body));
	} else if (record->type == CONV_PERF_LOST_SAMPLES) {
		conv_accumulate(&losses->lost_samples, conv_cursor_u64(&record->body));
	} else if (record->type == CONV_PERF_THROTTLE) {
		losses->throttles++;
	}
}

/* Records that stand in for the header of a file, in pipe mode. */
static struct conv_error *read_metadata(struct perf_reader *reader, struct conv_perf_record *record)
{
	switch (record->type) {
	case CONV_PERF_HEADER_ATTR:
		return conv_perf_attrs_read_record(&reader->attrs, reader->trace, &record->body);
	case CONV_PERF_EVENT_UPDATE:
		return conv_perf_event_update_read(reader->trace, &reader->attrs, record->body);
	case CONV_PERF_HEADER_FEATURE: {
		struct conv_cursor bytes = record->body;
		uint64_t feature = conv_cursor_u64(&bytes);
		return conv_perf_feature_read(reader->trace, &reader->attrs, feature, bytes,
					      &reader->build_ids);
	}
	case CONV_PERF_COMPRESSED:
	case CONV_PERF_COMPRESSED2:
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: has compressed records; record without -z",
					 reader->trace->info.name);
	default:
		return NULL;
	}
}

/* Records of unknown types are skipped. */
static struct conv_error *read_record(struct perf_reader *reader, struct conv_perf_record *record,
				      struct conv_event *event, bool *found)
{
	if (record->type == CONV_PERF_SAMPLE) {
		*found = reader->trace->pass != CONV_PASS_WITHOUT_SAMPLES;
		return *found ? read_sample(reader, &record->body, event) : NULL;
	}
	*found = read_change(reader, record, event);
	count_losses(&reader->trace->info.losses, record);
	return is_first_pass(reader) ? read_metadata(reader, record) : NULL;
}

static struct conv_error *end_records(struct perf_reader *reader)
{
	reader->records_ended = true;
	bool has_features = reader->header.data.size > 0 && !reader->trace->info.truncated;
	if (!has_features || !is_first_pass(reader))
		return NULL;
	return conv_perf_features_read(reader->trace, &reader->header, &reader->attrs,
				       &reader->build_ids);
}

static void next_build_id(struct perf_reader *reader, struct conv_event *event)
{
	struct conv_cursor all =
		conv_cursor_over(reader->build_ids.bytes.items, reader->build_ids.bytes.count);
	struct conv_cursor rest = conv_cursor_at(all, reader->build_id_bytes_returned);
	while (rest.left > 0) {
		struct conv_perf_record record = conv_perf_record_read(&rest);
		reader->build_id_bytes_returned = all.left - rest.left;
		if (conv_perf_decode_build_id(&record, &reader->scratch, event))
			return;
	}
	event->kind = CONV_EVENT_END;
}

static struct conv_error *perf_next(struct conv_trace *trace, struct conv_event *event)
{
	struct perf_reader *reader = trace->state;
	event->name = NULL;
	while (!reader->records_ended) {
		struct conv_perf_record record;
		CONV_TRY(conv_perf_records_next(&reader->records, &record));
		if (record.type == 0) {
			CONV_TRY(end_records(reader));
			break;
		}
		reader->position++;
		event->moment = (struct conv_moment){ .position = reader->position };
		bool found;
		CONV_TRY(read_record(reader, &record, event, &found));
		if (record.body.overrun)
			return conv_perf_records_damaged(
				&reader->records, "it is too short for the fields it declares");
		if (found)
			return NULL;
	}
	next_build_id(reader, event);
	return NULL;
}

const struct conv_reader conv_perf_reader = {
	.format = "perf.data",
	.recognises = conv_perf_has_magic,
	.open = perf_open,
	.destroy = perf_destroy,
	.start = perf_start,
	.next = perf_next,
};
