#include "trace/perf/header.h"

static bool starts_with(struct conv_cursor head, const char *magic)
{
	const uint8_t *bytes = conv_cursor_take(&head, CONV_PERF_MAGIC_SIZE);
	return bytes && memcmp(bytes, magic, CONV_PERF_MAGIC_SIZE) == 0;
}

bool conv_perf_has_magic(struct conv_cursor head)
{
	return starts_with(head, CONV_PERF_MAGIC) || starts_with(head, CONV_PERF_MAGIC_SWAPPED) ||
	       starts_with(head, CONV_PERF_MAGIC_OLD);
}

struct conv_perf_section conv_perf_section_read(struct conv_cursor *cursor)
{
	struct conv_perf_section section;
	section.offset = conv_cursor_u64(cursor);
	section.size = conv_cursor_u64(cursor);
	return section;
}

struct conv_error *conv_perf_section_peek(struct conv_stream *stream,
					  struct conv_perf_section section,
					  struct conv_cursor *bytes)
{
	*bytes = (struct conv_cursor){ .overrun = section.size > CONV_PERF_METADATA_MAX };
	if (bytes->overrun || section.size == 0)
		return NULL;
	return conv_stream_peek_at(stream, section.offset, section.size, bytes);
}

static struct conv_error *check_magic(const char *name, struct conv_cursor head)
{
	if (starts_with(head, CONV_PERF_MAGIC))
		return NULL;
	bool is_old = starts_with(head, CONV_PERF_MAGIC_OLD);
	return conv_error_create(
		CONV_UNSUPPORTED,
		"%s: perf.data from %s is not supported; turn it into text with "
		"`perf script --show-mmap-events --show-task-events -F +pid,+brstack`",
		name, is_old ? "before Linux 3.2" : "a big-endian machine");
}

static void read_sections(struct conv_cursor *bytes, uint64_t header_size,
			  struct conv_perf_header *header)
{
	header->attr_entry_size = conv_cursor_u64(bytes);
	header->attrs = conv_perf_section_read(bytes);
	header->data = conv_perf_section_read(bytes);
	conv_perf_section_read(bytes); /* event types, long unused */
	if (header_size < CONV_PERF_FILE_HEADER_SIZE)
		return;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(header->features); i++)
		header->features[i] = conv_cursor_u64(bytes);
}

static bool sections_are_possible(const struct conv_perf_header *header, uint64_t header_size)
{
	return header_size >= CONV_PERF_HEADER_SIZE_WITHOUT_FEATURES &&
	       header->attr_entry_size >= CONV_PERF_FIRST_ATTR_SIZE + CONV_PERF_SECTION_SIZE &&
	       header->attrs.size >= header->attr_entry_size &&
	       header->attrs.size % header->attr_entry_size == 0 &&
	       header->data.offset >= header_size &&
	       header->data.size < UINT64_MAX - header->data.offset;
}

struct conv_error *conv_perf_header_read(struct conv_stream *stream,
					 struct conv_perf_header *header)
{
	struct conv_cursor bytes;
	CONV_TRY(conv_stream_peek(stream, CONV_PERF_FILE_HEADER_SIZE, &bytes));
	CONV_TRY(check_magic(stream->name, bytes));
	conv_cursor_take(&bytes, CONV_PERF_MAGIC_SIZE);
	uint64_t header_size = conv_cursor_u64(&bytes);

	*header = (struct conv_perf_header){ 0 };
	if (header_size == CONV_PERF_PIPE_HEADER_SIZE) {
		header->is_pipe_mode = true;
		header->data.offset = header_size;
		return NULL;
	}
	read_sections(&bytes, header_size, header);
	if (bytes.overrun)
		return conv_error_create(CONV_TRUNCATED,
					 "%s: truncated inside its header; copy or record it again",
					 stream->name);
	if (!sections_are_possible(header, header_size))
		return conv_error_create(CONV_DAMAGED,
					 "%s: damaged header: the sizes and offsets in its first "
					 "%d bytes are impossible; copy or record it again",
					 stream->name, CONV_PERF_FILE_HEADER_SIZE);
	return NULL;
}
