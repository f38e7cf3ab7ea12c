#include "trace/perf/simpleperf.h"

#include <inttypes.h>
#include <stdio.h>

/* Events opened after the header was written, as for new threads, get their ids this way. */
static struct conv_error *read_event_ids(struct conv_perf_attrs *attrs, struct conv_cursor *body)
{
	for (uint64_t count = conv_cursor_u64(body); count > 0; count--) {
		uint64_t index = conv_cursor_u64(body);
		uint64_t id = conv_cursor_u64(body);
		if (body->overrun)
			break;
		if (index < attrs->all.count && !conv_table_set(&attrs->by_id, id, index + 1))
			return conv_error_no_memory();
	}
	return NULL;
}

/* Most split records hold kernel symbols or tracepoint formats, which need not be kept. */
static struct conv_error *add_piece(struct conv_simpleperf_split *split, struct conv_cursor piece)
{
	size_t kept = split->bytes.bytes.count;
	struct conv_cursor header = piece;
	if (kept == 0 && conv_cursor_u32(&header) != CONV_SIMPLEPERF_EVENT_ID)
		split->is_unwanted = true;
	if (!split->is_unwanted && kept < CONV_PERF_METADATA_MAX)
		conv_buffer_append(&split->bytes, piece.next, piece.left);
	return conv_buffer_status(&split->bytes);
}

static struct conv_error *end_split(struct conv_simpleperf_split *split,
				    struct conv_perf_attrs *attrs)
{
	struct conv_cursor whole =
		conv_cursor_over(split->bytes.bytes.items, split->bytes.bytes.count);
	split->bytes.bytes.count = 0;
	split->is_unwanted = false;
	conv_cursor_take(&whole, CONV_PERF_RECORD_HEADER_SIZE);
	return read_event_ids(attrs, &whole);
}

struct conv_error *conv_simpleperf_record_read(struct conv_simpleperf_split *split,
					       struct conv_perf_attrs *attrs,
					       struct conv_perf_record *record)
{
	switch (record->type) {
	case CONV_SIMPLEPERF_EVENT_ID:
		return read_event_ids(attrs, &record->body);
	case CONV_SIMPLEPERF_SPLIT:
		return add_piece(split, record->body);
	case CONV_SIMPLEPERF_SPLIT_END:
		return end_split(split, attrs);
	default:
		return NULL;
	}
}

/* Names by the text ",TYPE,CONFIG" that follows them. */
struct event_names {
	struct conv_strings kinds;
	CONV_VECTOR(const char *) names; /* numbered like `kinds` */
};

static void event_names_deinit(struct event_names *names)
{
	conv_strings_deinit(&names->kinds);
	conv_vector_deinit(&names->names);
}

static struct conv_error *add_name(struct event_names *names, char *line)
{
	const char *config = strrchr(line, ',');
	char *type = config ? memrchr(line, ',', config - line) : NULL;
	if (!type || type == line || conv_strings_find(&names->kinds, type, strlen(type)))
		return NULL;
	if (!conv_strings_intern(&names->kinds, type, strlen(type)) ||
	    !conv_vector_push(&names->names, line))
		return conv_error_no_memory();
	*type = '\0';
	return NULL;
}

static struct conv_error *name_events(struct conv_trace *trace, const struct conv_perf_attrs *attrs,
				      const char *list)
{
	CONV_CLEANUP(event_names_deinit) struct event_names names = { 0 };
	CONV_AUTO_FREE char *lines = strdup(list);
	if (!lines)
		return conv_error_no_memory();
	for (char *rest = lines; rest;)
		CONV_TRY(add_name(&names, strsep(&rest, "\n")));

	conv_vector_for_each(attr, &attrs->all) {
		char kind[40];
		snprintf(kind, sizeof(kind), ",%" PRIu32 ",%" PRIu64, attr->type, attr->config);
		const char *found = conv_strings_find(&names.kinds, kind, strlen(kind));
		if (found && names.names.items)
			CONV_TRY(conv_trace_name_trigger(
				trace, attr->trigger,
				names.names.items[conv_strings_number(found)]));
	}
	return NULL;
}

struct conv_error *conv_simpleperf_names_read(struct conv_trace *trace,
					      const struct conv_perf_attrs *attrs,
					      struct conv_cursor *bytes)
{
	while (bytes->left > 0) {
		const char *key = conv_cursor_string(bytes);
		const char *value = conv_cursor_string(bytes);
		if (strcmp(key, "event_type_info") == 0)
			return name_events(trace, attrs, value);
	}
	return NULL;
}
