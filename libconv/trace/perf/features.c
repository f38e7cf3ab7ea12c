#include "trace/perf/features.h"

#include "trace/perf/simpleperf.h"

enum {
	UPDATE_NAME = 2
};

struct feature_input {
	struct conv_trace *trace;
	const struct conv_perf_attrs *attrs;
	struct conv_buffer *build_ids;
	struct conv_cursor bytes; /* overrun if damaged */
};

static struct conv_error *read_build_ids(struct feature_input *input)
{
	while (input->bytes.left > 0) {
		const uint8_t *start = input->bytes.next;
		struct conv_perf_record record = conv_perf_record_read(&input->bytes);
		/* Their type is left 0, so an impossible size shows as an empty body. */
		if (input->bytes.overrun || record.body.left == 0) {
			input->bytes.overrun = true;
			break;
		}
		conv_buffer_append(input->build_ids, start, (size_t)(input->bytes.next - start));
	}
	return conv_buffer_status(input->build_ids);
}

static struct conv_error *read_event_names(struct feature_input *input)
{
	struct conv_cursor *bytes = &input->bytes;
	uint32_t count = conv_cursor_u32(bytes);
	uint32_t attr_size = conv_cursor_u32(bytes);
	for (uint32_t i = 0; i < count && !bytes->overrun; i++) {
		conv_cursor_take(bytes, attr_size);
		uint32_t id_count = conv_cursor_u32(bytes);
		struct conv_cursor name_field = conv_cursor_split(bytes, conv_cursor_u32(bytes));
		const char *name = conv_cursor_string(&name_field);
		struct conv_cursor ids = conv_cursor_split(bytes, id_count * sizeof(uint64_t));

		const struct conv_perf_attr *attr = NULL;
		if (id_count > 0)
			attr = conv_perf_attr_by_id(input->attrs, conv_cursor_u64(&ids));
		else if (i < input->attrs->all.count)
			attr = &input->attrs->all.items[i];
		if (attr && *name && !bytes->overrun)
			CONV_TRY(conv_trace_name_trigger(input->trace, attr->trigger, name));
	}
	return NULL;
}

static struct conv_error *read_simpleperf_names(struct feature_input *input)
{
	return conv_simpleperf_names_read(input->trace, input->attrs, &input->bytes);
}

/* The file's own date would change with every copy. perf writes this only when given -k. */
static struct conv_error *read_clock(struct feature_input *input)
{
	conv_cursor_u64(&input->bytes); /* the version, and the clock of the samples */
	input->trace->info.recorded_at = conv_cursor_u64(&input->bytes) / CONV_SECOND_NS;
	return NULL;
}

/* In the order that recorders write them, since going back in compressed data is slow. */
static const struct feature_reader {
	enum conv_perf_feature feature;
	const char *content;
	struct conv_error *(*read)(struct feature_input *input);
} feature_readers[] = {
	{ CONV_PERF_FEATURE_BUILD_ID, "build ids", read_build_ids },
	{ CONV_PERF_FEATURE_EVENT_DESC, "event names", read_event_names },
	{ CONV_PERF_FEATURE_CLOCK_DATA, "clock readings", read_clock },
	{ CONV_SIMPLEPERF_FEATURE_META_INFO, "event names", read_simpleperf_names },
};

static const struct feature_reader *reader_of(uint64_t feature)
{
	for (size_t i = 0; i < CONV_ARRAY_COUNT(feature_readers); i++) {
		if (feature_readers[i].feature == feature)
			return &feature_readers[i];
	}
	return NULL;
}

static void warn_of_damage(const struct conv_trace *trace, const struct feature_reader *reader)
{
	conv_warn(trace->log, CONV_DAMAGED,
		  "%s: its list of %s is damaged; going on without the rest of it",
		  trace->info.name, reader->content);
}

struct conv_error *conv_perf_feature_read(struct conv_trace *trace,
					  const struct conv_perf_attrs *attrs, uint64_t feature,
					  struct conv_cursor bytes, struct conv_buffer *build_ids)
{
	const struct feature_reader *reader = reader_of(feature);
	if (!reader)
		return NULL;
	struct feature_input input = { trace, attrs, build_ids, bytes };
	CONV_TRY(reader->read(&input));
	if (input.bytes.overrun)
		warn_of_damage(trace, reader);
	return NULL;
}

static struct conv_error *read_table(struct conv_stream *stream,
				     const struct conv_perf_header *header,
				     struct conv_perf_section *sections, bool *is_whole)
{
	CONV_TRY(conv_stream_seek(stream, header->data.offset + header->data.size));
	struct conv_cursor bytes;
	CONV_TRY(conv_stream_peek(stream, (size_t)CONV_PERF_FEATURE_COUNT * CONV_PERF_SECTION_SIZE,
				  &bytes));
	for (unsigned int feature = 0; feature < CONV_PERF_FEATURE_COUNT; feature++) {
		if (conv_perf_has_feature(header, feature))
			sections[feature] = conv_perf_section_read(&bytes);
	}
	*is_whole = !bytes.overrun;
	return NULL;
}

/*
 * Sections follow one another, so a file that ends inside one has lost the last one too. That tells
 * truncation from damage to the place of another.
 */
static struct conv_error *reaches_end(struct conv_stream *stream,
				      const struct conv_perf_section *sections, bool *is_whole)
{
	uint64_t end = 0;
	for (unsigned int feature = 0; feature < CONV_PERF_FEATURE_COUNT; feature++) {
		if (sections[feature].size > 0)
			end = conv_saturating_add(sections[feature].offset, sections[feature].size);
	}
	if (end > stream->offset)
		CONV_TRY(conv_stream_seek(stream, end));
	*is_whole = stream->offset >= end;
	return NULL;
}

static struct conv_error *read_section(struct feature_input *input,
				       const struct feature_reader *reader,
				       struct conv_perf_section section)
{
	input->bytes = (struct conv_cursor){ .overrun = true };
	CONV_TRY(conv_perf_section_peek(input->trace->stream, section, &input->bytes));
	return reader->read(input);
}

struct conv_error *conv_perf_features_read(struct conv_trace *trace,
					   const struct conv_perf_header *header,
					   const struct conv_perf_attrs *attrs,
					   struct conv_buffer *build_ids)
{
	struct conv_perf_section sections[CONV_PERF_FEATURE_COUNT] = { 0 };
	bool is_whole;
	CONV_TRY(read_table(trace->stream, header, sections, &is_whole));
	if (!is_whole)
		return conv_trace_truncated(
			trace, trace->info.name,
			"the build ids and event names after its records are missing");

	bool is_damaged[CONV_ARRAY_COUNT(feature_readers)] = { 0 };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(feature_readers); i++) {
		struct feature_input input = { .trace = trace,
					       .attrs = attrs,
					       .build_ids = build_ids };
		struct conv_perf_section section = sections[feature_readers[i].feature];
		if (section.size > 0)
			CONV_TRY(read_section(&input, &feature_readers[i], section));
		is_damaged[i] = input.bytes.overrun;
	}
	CONV_TRY(reaches_end(trace->stream, sections, &is_whole));
	if (!is_whole)
		return conv_trace_truncated(trace, trace->info.name,
					    "it ends inside the metadata that follows its records");
	for (size_t i = 0; i < CONV_ARRAY_COUNT(feature_readers); i++) {
		if (is_damaged[i])
			warn_of_damage(trace, &feature_readers[i]);
	}
	return NULL;
}

struct conv_error *conv_perf_event_update_read(struct conv_trace *trace,
					       const struct conv_perf_attrs *attrs,
					       struct conv_cursor body)
{
	uint64_t kind = conv_cursor_u64(&body);
	const struct conv_perf_attr *attr = conv_perf_attr_by_id(attrs, conv_cursor_u64(&body));
	const char *name = conv_cursor_string(&body);
	if (kind != UPDATE_NAME || !attr || !*name)
		return NULL;
	return conv_trace_name_trigger(trace, attr->trigger, name);
}
