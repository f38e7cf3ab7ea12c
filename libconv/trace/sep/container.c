#include "trace/sep/container.h"

#include <inttypes.h>

enum {
	MAGIC_SIZE = 8,
	MAGIC_DIGIT = 6,
	HEADER_VERSION = 0x08,
	HEADER_SLOT_COUNT = 0x0c,
	HEADER_SIZE = 0x10,
	SYSTEM_MHZ = 0x04,
	TEXT_MAX = CONV_TRACE_NAME_MAX + 1,
	/* At this rate a tick is a nanosecond. */
	UNSCALED_MHZ = 1000,
};

/* An entry of a directory. */
enum {
	ENTRY_SECTION_SIZE = 0x00,
	ENTRY_OFFSET = 0x08,
	ENTRY_RECORD_COUNT = 0x10,
	ENTRY_RECORD_SIZE = 0x18,
	ENTRY_ID = 0x1c,
	ENTRY_SIZE = 40,
};

enum section_id {
	SECTION_SAMPLES = 1,
	SECTION_SYSTEM = 12,
	SECTION_TB6_EVENTS = 14,
	SECTION_MODULES = 31,
	SECTION_SECOND_DIRECTORY = 34,
	SECTION_TB7_EVENTS = 36,
	SECTION_FIELDS = 37,
	SECTION_STREAM_DIRECTORY = 41,
};

/* Tables are read whole. This holds seven million modules. */
#define TABLE_MAX (UINT64_C(1) << 30)
#define REFERENCE_MARK (UINT64_C(1) << 63)

/* Script text can start with such a name too, but never has the zeros of a small version. */
bool conv_sep_has_magic(struct conv_cursor head)
{
	return head.left >= MAGIC_SIZE && memcmp(head.next, "Sample", MAGIC_DIGIT) == 0 &&
	       head.next[MAGIC_DIGIT] >= '0' && head.next[MAGIC_DIGIT] <= '9' &&
	       conv_sep_u32(head, HEADER_VERSION) >> 24 == 0;
}

struct conv_error *conv_sep_damaged(const struct conv_sep_file *file, const char *part,
				    uint64_t offset)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: truncated or damaged: its %s at offset %#" PRIx64
				 " cannot be read; copy or record it again",
				 file->trace->info.name, part, offset);
}

struct conv_error *conv_sep_section_peek(const struct conv_sep_file *file,
					 struct conv_sep_section section, struct conv_cursor *bytes)
{
	*bytes = (struct conv_cursor){ .overrun = true };
	if (section.offset == 0 || section.size > TABLE_MAX)
		return NULL;
	return conv_stream_peek_at(file->trace->stream, section.offset, section.size, bytes);
}

static struct conv_sep_section read_entry(struct conv_cursor entry)
{
	return (struct conv_sep_section){
		.size = conv_sep_u64(entry, ENTRY_SECTION_SIZE),
		.offset = conv_sep_u64(entry, ENTRY_OFFSET),
		.record_count = conv_sep_u64(entry, ENTRY_RECORD_COUNT),
		.record_size = conv_sep_u32(entry, ENTRY_RECORD_SIZE),
	};
}

static struct conv_sep_section find_section(struct conv_cursor directory, enum section_id id)
{
	while (directory.left >= ENTRY_SIZE) {
		struct conv_cursor entry = conv_cursor_split(&directory, ENTRY_SIZE);
		if (conv_sep_u32(entry, ENTRY_ID) == id)
			return read_entry(entry);
	}
	return (struct conv_sep_section){ 0 };
}

static uint64_t end_of_sections(struct conv_cursor directory)
{
	uint64_t end = 0;
	while (directory.left >= ENTRY_SIZE) {
		struct conv_sep_section section =
			read_entry(conv_cursor_split(&directory, ENTRY_SIZE));
		if (section.size > 0)
			end = CONV_MAX(end, conv_saturating_add(section.offset, section.size));
	}
	return end;
}

/* Other versions may lay records out differently, and a wrong guess would give a wrong profile. */
static struct conv_error *check_version(struct conv_sep_file *file, struct conv_cursor header)
{
	char digit = (char)header.next[MAGIC_DIGIT];
	uint32_t version = conv_sep_u32(header, HEADER_VERSION);
	file->is_tb7 = digit == '7';
	if (file->is_tb7 ? version == 30 : digit == '6' && (version == 26 || version == 27))
		return NULL;
	return conv_error_create(CONV_UNSUPPORTED,
				 "%s: is a .tb%c trace of version %" PRIu32
				 ", and only .tb6 versions 26 and 27 and "
				 ".tb7 version 30 can be read; " CONV_SEP_SCRIPT_REMEDY,
				 file->trace->info.name, digit, version);
}

/* The header lists a second directory, and that one a third, which describes the samples. */
static struct conv_error *read_directories(struct conv_sep_file *file,
					   struct conv_sep_section first)
{
	struct conv_cursor directory;
	CONV_TRY(conv_sep_section_peek(file, first, &directory));
	file->samples = find_section(directory, SECTION_SAMPLES);
	file->system = find_section(directory, SECTION_SYSTEM);
	file->events = find_section(directory, SECTION_TB6_EVENTS);
	file->end = end_of_sections(directory);
	struct conv_sep_section second = find_section(directory, SECTION_SECOND_DIRECTORY);
	if (file->samples.offset == 0 || second.offset == 0)
		return conv_sep_damaged(file, "list of sections", first.offset);

	CONV_TRY(conv_sep_section_peek(file, second, &directory));
	file->modules = find_section(directory, SECTION_MODULES);
	if (file->modules.offset == 0)
		return conv_sep_damaged(file, "list of sections", second.offset);

	struct conv_sep_section third = find_section(directory, SECTION_STREAM_DIRECTORY);
	CONV_TRY(conv_sep_section_peek(file, third, &directory));
	file->fields = find_section(directory, SECTION_FIELDS);
	if (file->is_tb7)
		file->events = find_section(directory, SECTION_TB7_EVENTS);
	return NULL;
}

static struct conv_error *read_clock(struct conv_sep_file *file)
{
	struct conv_cursor system;
	CONV_TRY(conv_sep_section_peek(file, file->system, &system));
	file->clock_mhz = conv_sep_u32(system, SYSTEM_MHZ);
	return NULL;
}

struct conv_error *conv_sep_file_open(struct conv_sep_file *file)
{
	struct conv_stream *stream = file->trace->stream;
	struct conv_cursor header;
	CONV_TRY(conv_stream_peek_at(stream, 0, HEADER_SIZE, &header));
	if (header.overrun)
		return conv_sep_damaged(file, "header", 0);
	CONV_TRY(check_version(file, header));
	struct conv_sep_section first = {
		.offset = HEADER_SIZE,
		.size = (uint64_t)conv_sep_u32(header, HEADER_SLOT_COUNT) * ENTRY_SIZE,
	};
	CONV_TRY(read_directories(file, first));
	return read_clock(file);
}

void conv_sep_file_deinit(struct conv_sep_file *file)
{
	conv_vector_deinit(&file->requests);
	conv_strings_deinit(&file->texts);
}

struct conv_error *conv_sep_text_request(struct conv_sep_file *file, uint64_t reference,
					 const char **text)
{
	*text = NULL;
	if (!(reference & REFERENCE_MARK))
		return NULL;
	struct conv_sep_request request = { reference & ~REFERENCE_MARK, text };
	return conv_vector_push(&file->requests, request) ? NULL : conv_error_no_memory();
}

static int compare_requests(const void *left, const void *right)
{
	const struct conv_sep_request *a = left;
	const struct conv_sep_request *b = right;
	return CONV_COMPARE(a->offset, b->offset);
}

struct conv_error *conv_sep_texts_fetch(struct conv_sep_file *file)
{
	conv_vector_sort(&file->requests, compare_requests);
	conv_vector_for_each(request, &file->requests) {
		struct conv_cursor bytes;
		CONV_TRY(conv_stream_seek(file->trace->stream, request->offset));
		CONV_TRY(conv_stream_peek(file->trace->stream, TEXT_MAX, &bytes));
		bytes.left = CONV_MIN(bytes.left, (size_t)TEXT_MAX);
		const char *text = conv_cursor_string(&bytes);
		if (bytes.overrun)
			continue;
		*request->text = conv_strings_intern(&file->texts, text, strlen(text));
		if (!*request->text)
			return conv_error_no_memory();
	}
	file->requests.count = 0;
	return NULL;
}

uint64_t conv_sep_time_ns(const struct conv_sep_file *file, uint64_t ticks)
{
	if (ticks == UINT64_MAX || file->clock_mhz == 0)
		return ticks;
	uint64_t whole = conv_saturating_multiply(ticks / file->clock_mhz, UNSCALED_MHZ);
	return conv_saturating_add(whole, ticks % file->clock_mhz * UNSCALED_MHZ / file->clock_mhz);
}
