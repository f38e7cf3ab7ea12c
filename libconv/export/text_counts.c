/*
 * Both formats are blocks of lines, each after its number of lines. llvm-profgen has ranges and
 * branches, by link address less an origin. AutoFDO has addresses between them, and file offsets.
 */
#include "export/text_counts.h"

#include <inttypes.h>
#include <limits.h>

#include "input/lines.h"

/* Stands for an address that is not the binary's, so that emitting reports it as such. */
#define OFFSET_OUTSIDE_CODE (CONV_OFFSET_EXTERNAL - 1)

enum line_kind {
	LINE_RANGE,
	LINE_ADDRESS,
	LINE_BRANCH,
	LINE_NUMBER,
	LINE_CONTEXT,
	LINE_OTHER,
	LINE_END,
};

struct line {
	enum line_kind kind;
	uint64_t first;
	uint64_t second;
	uint64_t count;
};

struct reader {
	struct conv_lines lines;
	struct line next;
	CONV_VECTOR(struct line) entries; /* kept until it is known what their addresses mean */
	bool is_autofdo;
	const struct conv_image *image;
	uint64_t origin;
	struct conv_module_counts module;
};

static void reader_deinit(struct reader *reader)
{
	conv_vector_deinit(&reader->entries);
	conv_counts_deinit(&reader->module.counts);
}

static enum line_kind parse_entry(struct conv_scan text, struct line *line)
{
	enum line_kind kind = LINE_ADDRESS;
	if (!conv_scan_hex(&text, &line->first))
		return LINE_OTHER;
	if (conv_scan_literal(&text, "-")) {
		kind = conv_scan_literal(&text, ">") ? LINE_BRANCH : LINE_RANGE;
		if (!conv_scan_hex(&text, &line->second))
			return LINE_OTHER;
	}
	bool has_count = conv_scan_literal(&text, ":") && conv_scan_decimal(&text, &line->count);
	return has_count && conv_scan_is_done(text) ? kind : LINE_OTHER;
}

static struct line parse_line(struct conv_scan text)
{
	struct line line = { 0 };
	text = conv_scan_trimmed(text);
	if (conv_scan_is_decimal(text, &line.count))
		line.kind = LINE_NUMBER;
	else if (conv_scan_starts_with(text, "[") && conv_scan_ends_with(text, "]"))
		line.kind = LINE_CONTEXT;
	else
		line.kind = parse_entry(text, &line);
	return line;
}

/* Script text may start with a number too, but never goes on with an entry. */
bool conv_text_counts_recognises(struct conv_cursor head)
{
	struct conv_scan text = { (const char *)head.next, (const char *)head.next + head.left };
	size_t numbers = 0;
	while (text.next < text.end) {
		struct conv_scan line = conv_lines_split(&text);
		if (conv_scan_is_done(conv_scan_trimmed(line)))
			continue;
		enum line_kind kind = parse_line(line).kind;
		if (kind == LINE_NUMBER)
			numbers++;
		else if (kind != LINE_CONTEXT)
			return numbers > 0 && kind != LINE_OTHER;
	}
	return numbers > 1;
}

static struct conv_error *advance(struct reader *reader)
{
	struct conv_lines *lines = &reader->lines;
	do {
		CONV_TRY(conv_lines_next(lines));
	} while (!lines->is_past_end && conv_scan_is_done(conv_scan_trimmed(lines->text)));
	reader->next =
		lines->is_past_end ? (struct line){ .kind = LINE_END } : parse_line(lines->text);
	return NULL;
}

static struct conv_error *expect(const struct reader *reader, enum line_kind kind)
{
	static const char *const descriptions[] = {
		[LINE_RANGE] = "a range, START-END:COUNT",
		[LINE_ADDRESS] = "an address, ADDRESS:COUNT",
		[LINE_BRANCH] = "a branch, FROM->TO:COUNT",
		[LINE_NUMBER] = "the number of lines in a block",
		[LINE_END] = "the end of the file",
	};
	if (reader->next.kind == kind)
		return NULL;
	const char *name = reader->lines.stream->name;
	uint64_t number = reader->lines.number;
	if (reader->next.kind == LINE_CONTEXT)
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: line %" PRIu64
					 ": holds a calling context, which is not read; "
					 "write it with llvm-profgen's --ignore-stack-samples",
					 name, number);
	if (reader->next.kind == LINE_END)
		return conv_error_create(
			CONV_TRUNCATED,
			"%s: truncated: expected %s, at its end; copy or write it again", name,
			descriptions[kind]);
	return conv_error_create(CONV_DAMAGED,
				 "%s: line %" PRIu64
				 ": expected %s; correct the line or its block's number of lines",
				 name, number, descriptions[kind]);
}

static struct conv_error *read_size(struct reader *reader, uint64_t *size)
{
	*size = reader->next.count;
	CONV_TRY(expect(reader, LINE_NUMBER));
	return advance(reader);
}

static struct conv_error *read_entries(struct reader *reader, enum line_kind kind, uint64_t size)
{
	for (uint64_t i = 0; i < size; i++) {
		CONV_TRY(expect(reader, kind));
		if (reader->next.count > 0 && !conv_vector_push(&reader->entries, reader->next))
			return conv_error_no_memory();
		CONV_TRY(advance(reader));
	}
	return NULL;
}

static struct conv_error *read_blocks(struct reader *reader)
{
	uint64_t size;
	CONV_TRY(advance(reader));
	CONV_TRY(read_size(reader, &size));
	CONV_TRY(read_entries(reader, LINE_RANGE, size));
	CONV_TRY(read_size(reader, &size));
	reader->is_autofdo = reader->next.kind == (size > 0 ? LINE_ADDRESS : LINE_NUMBER);
	if (reader->is_autofdo) {
		CONV_TRY(read_entries(reader, LINE_ADDRESS, size));
		CONV_TRY(read_size(reader, &size));
	}
	CONV_TRY(read_entries(reader, LINE_BRANCH, size));
	/* AutoFDO may end with a remark in any form. */
	return reader->is_autofdo && reader->next.kind != LINE_BRANCH ? NULL
								      : expect(reader, LINE_END);
}

static uint32_t file_offset_of(const struct reader *reader, uint64_t written)
{
	if (reader->is_autofdo)
		return (uint32_t)CONV_MIN(written, OFFSET_OUTSIDE_CODE);
	conv_vector_for_each(segment, conv_image_code_segments(reader->image)) {
		uint64_t distance = written + reader->origin - segment->link_addr;
		if (distance < segment->size)
			return (uint32_t)CONV_MIN(segment->file_offset + distance,
						  OFFSET_OUTSIDE_CODE);
	}
	return OFFSET_OUTSIDE_CODE;
}

static bool count_entry(struct reader *reader, const struct line *entry)
{
	struct conv_counts *counts = &reader->module.counts;
	uint32_t first = file_offset_of(reader, entry->first);
	if (entry->kind == LINE_ADDRESS)
		return conv_table_add(&counts->hits, first, entry->count);
	uint32_t second = file_offset_of(reader, entry->second);
	if (entry->kind == LINE_BRANCH) {
		uint32_t source = first == OFFSET_OUTSIDE_CODE ? CONV_OFFSET_EXTERNAL : first;
		return conv_table_add(&counts->branches, conv_offset_pair(source, second),
				      entry->count);
	}
	if (first == OFFSET_OUTSIDE_CODE)
		second = first;
	if (first <= second)
		return conv_table_add(&counts->ranges, conv_offset_pair(first, second),
				      entry->count);
	conv_accumulate(&counts->backward_ranges, entry->count);
	return true;
}

/* Most ranges miss the code if their addresses are taken to count from the wrong place. */
static struct conv_error *check_origin(const struct reader *reader)
{
	const struct conv_table *ranges = &reader->module.counts.ranges;
	uint64_t outside =
		conv_table_get(ranges, conv_offset_pair(OFFSET_OUTSIDE_CODE, OFFSET_OUTSIDE_CODE));
	if (reader->is_autofdo || outside <= conv_table_total(ranges) / 2)
		return NULL;
	return conv_error_create(
		CONV_WRONG_BUILD,
		"%s: most of its ranges lie outside the code of %s; give the binary and the --use-offset that it was written with",
		reader->lines.stream->name, conv_image_path(reader->image));
}

/* Neither format says how many samples there were, so addresses or else branches stand for them. */
static struct conv_error *store(struct reader *reader, struct conv_count_set *set)
{
	struct conv_module_counts *module = &reader->module;
	uint64_t hits = conv_table_total(&module->counts.hits);
	uint64_t branches = conv_table_total(&module->counts.branches);
	if (branches == 0)
		branches = conv_table_total(&module->counts.ranges);
	uint64_t samples = hits > 0 ? hits : branches;
	if (samples == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: holds no counts; write it from a recording of the binary",
			reader->lines.stream->name);

	module->samples = (struct conv_sample_counts){ hits, branches > 0 ? samples : 0 };
	module->processes = (struct conv_sample_counts){ hits > 0, branches > 0 };
	struct conv_event_counts event = {
		.name = CONV_UNNAMED_EVENT,
		.samples = samples,
		.samples_with_branches = module->samples.by_branches,
		.unmapped.by_address = samples - hits,
	};
	CONV_TRY(conv_count_set_agree_on_scale(set, false, reader->lines.stream->name));
	CONV_TRY(conv_count_set_add_event(set, &event, &module->event));
	conv_accumulate(&set->samples_read, samples);
	conv_accumulate(&set->processes, 1);
	return conv_count_set_add_module(set, module);
}

struct conv_error *conv_text_counts_add(struct conv_stream *stream, const struct conv_image *image,
					uint64_t origin, struct conv_count_set *set)
{
	/* It gets no build id, since nothing vouches that the counts are of this build. */
	char resolved[PATH_MAX];
	const char *real_path = realpath(conv_image_path(image), resolved);
	CONV_CLEANUP(reader_deinit) struct reader reader = {
		.lines.stream = stream,
		.image = image,
		.origin = origin,
		.module.identity.path = real_path ? real_path : conv_image_path(image),
	};
	CONV_TRY(read_blocks(&reader));
	conv_vector_for_each(entry, &reader.entries) {
		if (!count_entry(&reader, entry))
			return conv_error_no_memory();
	}
	CONV_TRY(check_origin(&reader));
	return store(&reader, set);
}
