/* The frame of a .tb6 or .tb7 file: its directories of sections, and its strings. */
#ifndef CONV_TRACE_SEP_CONTAINER_H
#define CONV_TRACE_SEP_CONTAINER_H

#include "trace/reader.h"

#define CONV_SEP_SCRIPT_REMEDY "record with `sep -perf-script event,ip,brstack` and give the script"

struct conv_sep_section {
	uint64_t size;
	uint64_t offset; /* 0 if the file lacks the section */
	uint64_t record_count;
	uint32_t record_size;
};

/* A string that has been asked for. */
struct conv_sep_request {
	uint64_t offset;
	const char **text;
};

struct conv_sep_file {
	struct conv_trace *trace;
	bool is_tb7;
	struct conv_sep_section samples;
	struct conv_sep_section modules;
	struct conv_sep_section events;
	struct conv_sep_section fields;
	struct conv_sep_section system;
	uint64_t end;	    /* of the last section that the header lists */
	uint32_t clock_mhz; /* of the time stamp counter */

	CONV_VECTOR(struct conv_sep_request) requests;
	struct conv_strings texts;
};

bool conv_sep_has_magic(struct conv_cursor head);

/* `file` is zeroed but for its trace, and needs deinit even if this fails. */
struct conv_error *conv_sep_file_open(struct conv_sep_file *file);
void conv_sep_file_deinit(struct conv_sep_file *file);

/* The error for a part of the file, such as "module list", that nothing can be done without. */
struct conv_error *conv_sep_damaged(const struct conv_sep_file *file, const char *part,
				    uint64_t offset);

/* Shows a section until the next read. The cursor is overrun if it is absent or cut short. */
struct conv_error *conv_sep_section_peek(const struct conv_sep_file *file,
					 struct conv_sep_section section,
					 struct conv_cursor *bytes);

/*
 * Strings lie apart from the records that refer to them, so they are fetched together, in the
 * file's order. Each `*text` then lives as long as the file; it is NULL for no string or a bad one.
 */
struct conv_error *conv_sep_text_request(struct conv_sep_file *file, uint64_t reference,
					 const char **text);
struct conv_error *conv_sep_texts_fetch(struct conv_sep_file *file);

/* All ones, which stands for never, stays so. */
uint64_t conv_sep_time_ns(const struct conv_sep_file *file, uint64_t ticks);

/* The integer of `size` bytes at an offset in a record; 0 if the record is too short. */
static inline uint64_t conv_sep_field(struct conv_cursor record, uint64_t offset, size_t size)
{
	record = conv_cursor_at(record, offset);
	return conv_cursor_integer(&record, size);
}

static inline uint32_t conv_sep_u32(struct conv_cursor record, uint64_t offset)
{
	return (uint32_t)conv_sep_field(record, offset, sizeof(uint32_t));
}

static inline uint64_t conv_sep_u64(struct conv_cursor record, uint64_t offset)
{
	return conv_sep_field(record, offset, sizeof(uint64_t));
}

#endif
