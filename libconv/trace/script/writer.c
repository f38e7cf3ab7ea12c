#include "trace/script/writer.h"

#include <inttypes.h>

#include "base/text.h"

enum {
	NAME_WIDTH = 16
};

static int32_t shown_id(uint32_t id)
{
	return id == CONV_PID_UNKNOWN ? -1 : (int32_t)id;
}

static void write_origin(struct conv_buffer *text, const struct conv_event *event, const char *name)
{
	if (name && *name) {
		conv_buffer_format(text, "%*s", NAME_WIDTH - (int)strnlen(name, NAME_WIDTH), "");
		conv_buffer_append_printable(text, name);
	} else {
		conv_buffer_format(text, "%*s:%d", NAME_WIDTH / 2, "", shown_id(event->tid));
	}
	uint32_t cpu = event->kind == CONV_EVENT_SAMPLE ? event->sample.cpu : 0;
	conv_buffer_format(text, " %5d/%-5d [%03" PRIu32 "] %5" PRIu64 ".%09" PRIu64 ": ",
			   shown_id(event->pid), shown_id(event->tid), cpu,
			   event->moment.time / CONV_SECOND_NS,
			   event->moment.time % CONV_SECOND_NS);
}

static const char *prediction_of(uint64_t flags)
{
	if (flags & CONV_BRANCH_MISPREDICTED)
		return "/M";
	return flags & CONV_BRANCH_PREDICTED ? "/P" : "/-";
}

static void write_branch(struct conv_buffer *text, const struct conv_branch *branch)
{
	uint64_t flags = branch->flags;
	conv_buffer_append_text(text, " 0x");
	conv_buffer_append_hex(text, branch->from);
	conv_buffer_append_text(text, "/0x");
	conv_buffer_append_hex(text, branch->to);
	conv_buffer_append_text(text, prediction_of(flags));
	conv_buffer_append_text(text, flags & CONV_BRANCH_NOT_TAKEN ? "N" : "");
	conv_buffer_append_text(text, flags & CONV_BRANCH_IN_TRANSACTION ? "/X" : "/-");
	conv_buffer_append_text(text, flags & CONV_BRANCH_ABORT ? "/A/" : "/-/");
	conv_buffer_append_decimal(text,
				   flags >> CONV_BRANCH_CYCLES_SHIFT & CONV_BRANCH_CYCLES_MASK);
	if ((flags & CONV_BRANCH_SPECULATION) == CONV_BRANCH_WRONG_PATH)
		conv_buffer_append_text(text, "/-/SPEC_WRONG_PATH");
}

/* The sample's own address takes the leaf's place, since the text has no other for it. */
static void write_call_chain(struct conv_buffer *text, const struct conv_sample *sample)
{
	bool is_leaf = true;
	for (size_t i = 0; i < sample->call_chain_length; i++) {
		if (sample->call_chain[i] >= CONV_CALL_CHAIN_MARKERS)
			continue;
		if (!is_leaf)
			conv_buffer_format(text, "\t%16" PRIx64 "\n", sample->call_chain[i]);
		is_leaf = false;
	}
}

static void write_addresses(struct conv_buffer *text, const struct conv_sample *sample)
{
	bool has_chain = sample->call_chain_length > 0;
	conv_buffer_format(text, has_chain ? "\n\t%16" PRIx64 "\n" : " %16" PRIx64,
			   sample->runtime_addr);
	write_call_chain(text, sample);
	for (size_t i = 0; i < sample->branch_count; i++)
		write_branch(text, &sample->branches[i]);
}

static void write_map(struct conv_buffer *text, const struct conv_event *event)
{
	const struct conv_map *map = &event->map;
	conv_buffer_format(text,
			   "PERF_RECORD_MMAP2 %d/%d: [0x%" PRIx64 "(0x%" PRIx64 ") @ %#" PRIx64,
			   shown_id(event->pid), shown_id(event->tid), map->runtime_addr, map->size,
			   map->file_offset);
	if (map->build_id) {
		struct conv_build_id_text id = conv_build_id_format(map->build_id);
		conv_buffer_format(text, " <%s>", id.hex);
	} else {
		conv_buffer_append_text(text, " 00:00 0 0");
	}
	conv_buffer_append_text(text, map->executable ? "]: r-xp " : "]: r--p ");
	conv_buffer_append_printable(text, map->path);
}

static void write_name(struct conv_buffer *text, const struct conv_event *event)
{
	conv_buffer_format(text,
			   "PERF_RECORD_COMM%s: ", event->kind == CONV_EVENT_EXEC ? " exec" : "");
	conv_buffer_append_printable(text, event->name);
	conv_buffer_format(text, ":%d/%d", shown_id(event->pid), shown_id(event->tid));
}

static void write_task(struct conv_buffer *text, const struct conv_event *event)
{
	conv_buffer_format(text, "PERF_RECORD_%s(%d:%d):(%d:%d)",
			   event->kind == CONV_EVENT_FORK ? "FORK" : "EXIT", shown_id(event->pid),
			   shown_id(event->tid), shown_id(event->parent.pid),
			   shown_id(event->parent.tid));
}

static void write_repeat_count(struct conv_buffer *text, const struct conv_event *event)
{
	if (event->kind == CONV_EVENT_SAMPLE && event->sample.repeat > 1)
		conv_buffer_format(text, "%" PRIu64 "\n", event->sample.repeat);
}

static void write_body(struct conv_buffer *text, const struct conv_event *event)
{
	if (event->kind == CONV_EVENT_SAMPLE)
		write_addresses(text, &event->sample);
	else if (event->kind == CONV_EVENT_MAP)
		write_map(text, event);
	else if (event->kind == CONV_EVENT_EXEC || event->kind == CONV_EVENT_RENAME)
		write_name(text, event);
	else
		write_task(text, event);
	conv_buffer_append_text(text, "\n");
}

void conv_script_write(struct conv_buffer *text, const struct conv_event *event,
		       const char *process_name, const char *trigger_name)
{
	write_repeat_count(text, event);
	write_origin(text, event, process_name);
	if (event->kind == CONV_EVENT_SAMPLE) {
		conv_buffer_format(text, "%10" PRIu64 " ", event->sample.period);
		conv_buffer_append_printable(text, trigger_name);
		conv_buffer_append_text(text, ": ");
	}
	write_body(text, event);
}

void conv_script_write_bare(struct conv_buffer *text, const struct conv_event *event)
{
	write_repeat_count(text, event);
	write_body(text, event);
}
