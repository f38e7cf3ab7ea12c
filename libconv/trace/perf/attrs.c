#include "trace/perf/attrs.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	TYPE_HARDWARE = 0,
	TYPE_SOFTWARE = 1,
	TYPE_RAW = 4,
	BRANCH_SAMPLE_TYPE_OFFSET = 72
};

struct event_name {
	char text[64];
};

/* Stands until the recording names the event, which old and truncated ones never do. */
static struct event_name generic_name(uint32_t type, uint64_t config)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};
	/* On a hybrid CPU the high half says which kind of core. */
	uint32_t hardware_event = (uint32_t)config;

	struct event_name name;
	size_t size = sizeof(name.text);
	if (type == TYPE_HARDWARE && hardware_event < CONV_ARRAY_COUNT(hardware))
		snprintf(name.text, size, "%s", hardware[hardware_event]);
	else if (type == TYPE_SOFTWARE && config < CONV_ARRAY_COUNT(software))
		snprintf(name.text, size, "%s", software[config]);
	else if (type == TYPE_RAW)
		snprintf(name.text, size, "r%" PRIx64, config);
	else
		snprintf(name.text, size, "type%" PRIu32 "-config%#" PRIx64, type, config);
	return name;
}

static enum conv_branch_mode branch_mode_of(uint64_t filter)
{
	const uint64_t kinds = CONV_PERF_BRANCH_ANY_CALL | CONV_PERF_BRANCH_ANY_RETURN |
			       CONV_PERF_BRANCH_INDIRECT_CALL | CONV_PERF_BRANCH_CONDITIONAL |
			       CONV_PERF_BRANCH_INDIRECT_JUMP | CONV_PERF_BRANCH_CALL |
			       CONV_PERF_BRANCH_ABORT;
	if (filter & CONV_PERF_BRANCH_CALL_STACK)
		return CONV_BRANCHES_CALL_STACK;
	if ((filter & kinds) && !(filter & CONV_PERF_BRANCH_ANY))
		return CONV_BRANCHES_SOME_KINDS;
	/* This narrows even "any", to a few branches between long gaps. */
	if ((filter & CONV_PERF_BRANCH_IN_TRANSACTION) &&
	    !(filter & CONV_PERF_BRANCH_NO_TRANSACTION))
		return CONV_BRANCHES_SOME_KINDS;
	return CONV_BRANCHES_ALL;
}

void conv_perf_attrs_deinit(struct conv_perf_attrs *attrs)
{
	conv_vector_deinit(&attrs->all);
	conv_table_deinit(&attrs->by_id);
}

static uint32_t declared_size(struct conv_cursor bytes)
{
	conv_cursor_u32(&bytes);
	uint32_t size = conv_cursor_u32(&bytes);
	return CONV_MAX(size, (uint32_t)CONV_PERF_FIRST_ATTR_SIZE);
}

/* Fields that an older, shorter attribute lacks read as zero; a newer one's extras are ignored. */
static struct conv_error *add_attr(struct conv_perf_attrs *attrs, struct conv_trace *trace,
				   struct conv_cursor bytes)
{
	bytes.left = CONV_MIN(bytes.left, (size_t)declared_size(bytes));
	struct conv_perf_attr attr = { .trigger = (uint32_t)trace->info.triggers.count };
	struct conv_cursor branch_filter = conv_cursor_at(bytes, BRANCH_SAMPLE_TYPE_OFFSET);
	attr.branch_sample_type = conv_cursor_u64(&branch_filter);

	attr.type = conv_cursor_u32(&bytes);
	conv_cursor_u32(&bytes);
	attr.config = conv_cursor_u64(&bytes);
	uint64_t period_or_frequency = conv_cursor_u64(&bytes);
	attr.sample_type = conv_cursor_u64(&bytes);
	attr.read_format = conv_cursor_u64(&bytes);
	uint64_t flags = conv_cursor_u64(&bytes);
	attr.sample_id_all = flags & CONV_PERF_ATTR_SAMPLE_ID_ALL;
	attr.period = flags & CONV_PERF_ATTR_FREQUENCY ? 0 : period_or_frequency;

	if (!attr.sample_id_all || !(attr.sample_type & CONV_PERF_SAMPLE_TIME))
		attrs->lacks_time = true;
	if (attr.read_format & CONV_PERF_READ_LOST)
		attrs->counts_lost = true;
	bool others_have_pids = attrs->all.count == 0 || trace->info.samples_have_pids;
	trace->info.samples_have_pids =
		others_have_pids && (attr.sample_type & CONV_PERF_SAMPLE_TID);
	if (!conv_vector_push(&attrs->all, attr))
		return conv_error_no_memory();

	struct event_name name = generic_name(attr.type, attr.config);
	struct conv_trigger trigger = {
		.name = name.text,
		.period = attr.period,
		.branch_mode = branch_mode_of(attr.branch_sample_type),
	};
	return conv_trace_add_trigger(trace, trigger);
}

static struct conv_error *add_ids(struct conv_perf_attrs *attrs, size_t index,
				  struct conv_cursor ids)
{
	while (ids.left >= sizeof(uint64_t)) {
		if (!conv_table_set(&attrs->by_id, conv_cursor_u64(&ids), index + 1))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_perf_attrs_read_record(struct conv_perf_attrs *attrs,
					       struct conv_trace *trace, struct conv_cursor *body)
{
	struct conv_cursor attr = conv_cursor_split(body, declared_size(*body));
	if (body->overrun)
		return NULL;
	CONV_TRY(add_attr(attrs, trace, attr));
	return add_ids(attrs, attrs->all.count - 1, *body);
}

static struct conv_error *peek_required(struct conv_stream *stream,
					struct conv_perf_section section, struct conv_cursor *bytes)
{
	CONV_TRY(conv_perf_section_peek(stream, section, bytes));
	if (!bytes->overrun)
		return NULL;
	return conv_error_create(
		CONV_DAMAGED,
		"%s: truncated or damaged: the event description at offset %#" PRIx64
		" runs past the end of the file; copy or record it again",
		stream->name, section.offset);
}

/* Where the ids of one attribute are. */
struct id_list {
	struct conv_perf_section section;
	size_t index;
};

struct id_lists CONV_VECTOR_OF(struct id_list);

static int compare_id_lists(const void *left, const void *right)
{
	const struct id_list *a = left;
	const struct id_list *b = right;
	return CONV_COMPARE(a->section.offset, b->section.offset);
}

/* In the file's order and each byte once, since a compressed file starts over to go back. */
static struct conv_error *read_id_lists(struct conv_perf_attrs *attrs, struct conv_stream *stream,
					struct id_lists *lists)
{
	conv_vector_sort(lists, compare_id_lists);
	uint64_t end = 0;
	conv_vector_for_each(list, lists) {
		if (list->section.offset < end)
			return conv_error_create(CONV_DAMAGED,
						 "%s: damaged header: two events have their ids at "
						 "offset %#" PRIx64 "; copy or record it again",
						 stream->name, list->section.offset);
		struct conv_cursor ids;
		CONV_TRY(peek_required(stream, list->section, &ids));
		CONV_TRY(add_ids(attrs, list->index, ids));
		end = list->section.offset + list->section.size;
	}
	return NULL;
}

struct conv_error *conv_perf_attrs_read_section(struct conv_perf_attrs *attrs,
						struct conv_trace *trace,
						const struct conv_perf_header *header)
{
	struct conv_stream *stream = trace->stream;
	struct conv_cursor bytes;
	/*
	 * The ids lie before the attributes that point to them, and only a file goes back cheaply.
	 */
	if (stream->size == CONV_SIZE_UNKNOWN)
		CONV_TRY(conv_perf_section_peek(
			stream, (struct conv_perf_section){ 0, header->data.offset }, &bytes));

	CONV_AUTO_VECTOR struct id_lists lists = { 0 };
	uint64_t entry_size = header->attr_entry_size;
	for (uint64_t done = 0; done < header->attrs.size; done += entry_size) {
		struct conv_perf_section entry = { header->attrs.offset + done, entry_size };
		CONV_TRY(peek_required(stream, entry, &bytes));
		CONV_TRY(add_attr(attrs, trace,
				  conv_cursor_split(&bytes, entry_size - CONV_PERF_SECTION_SIZE)));
		struct id_list list = { conv_perf_section_read(&bytes), attrs->all.count - 1 };
		if (list.section.size > 0 && !conv_vector_push(&lists, list))
			return conv_error_no_memory();
	}
	/* A lone event needs no ids to be told apart. */
	return attrs->all.count > 1 ? read_id_lists(attrs, stream, &lists) : NULL;
}

const struct conv_perf_attr *conv_perf_attr_by_id(const struct conv_perf_attrs *attrs, uint64_t id)
{
	uint64_t position = conv_table_get(&attrs->by_id, id);
	if (position > 0)
		return &attrs->all.items[position - 1];
	/* Records that perf makes up itself have id 0 and the first event's layout. */
	return id == 0 || attrs->all.count == 1 ? attrs->all.items : NULL;
}

/* perf requires the id to be at the same place for all events, so the first says where. */
const struct conv_perf_attr *conv_perf_attr_of_sample(const struct conv_perf_attrs *attrs,
						      struct conv_cursor body)
{
	const struct conv_perf_attr *first = attrs->all.items;
	if (attrs->all.count <= 1)
		return first;
	if (!(first->sample_type & CONV_PERF_SAMPLE_IDENTIFIER)) {
		if (!(first->sample_type & CONV_PERF_SAMPLE_ID))
			return first;
		const uint64_t before_id = CONV_PERF_SAMPLE_IP | CONV_PERF_SAMPLE_TID |
					   CONV_PERF_SAMPLE_TIME | CONV_PERF_SAMPLE_ADDR;
		conv_cursor_take(&body, conv_perf_fields_size(first->sample_type, before_id));
	}
	return conv_perf_attr_by_id(attrs, conv_cursor_u64(&body));
}

/* Reads the first of the `fields` that close a record, or gives 0 if they do not fit. */
static uint64_t read_from_end(struct conv_cursor rest, uint64_t sample_type, uint64_t fields)
{
	uint64_t size = conv_perf_fields_size(sample_type, fields);
	if (size > rest.left)
		return 0;
	rest = conv_cursor_at(rest, rest.left - size);
	return conv_cursor_u64(&rest);
}

uint64_t conv_perf_trailer_time(const struct conv_perf_attrs *attrs, struct conv_cursor rest)
{
	if (attrs->lacks_time || attrs->all.count == 0)
		return 0;
	const struct conv_perf_attr *attr = attrs->all.items;
	/* Trailers differ between events only if they end in an identifier. */
	if (attr->sample_type & CONV_PERF_SAMPLE_IDENTIFIER) {
		uint64_t id = read_from_end(rest, attr->sample_type, CONV_PERF_SAMPLE_IDENTIFIER);
		const struct conv_perf_attr *named = conv_perf_attr_by_id(attrs, id);
		attr = named ? named : attr;
	}
	const uint64_t from_time = CONV_PERF_SAMPLE_TIME | CONV_PERF_SAMPLE_ID |
				   CONV_PERF_SAMPLE_STREAM_ID | CONV_PERF_SAMPLE_CPU |
				   CONV_PERF_SAMPLE_IDENTIFIER;
	uint64_t time = read_from_end(rest, attr->sample_type, from_time);
	return time == UINT64_MAX ? 0 : time;
}
