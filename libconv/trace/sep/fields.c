#include "trace/sep/fields.h"

#include <inttypes.h>

#include "trace/sep/samples.h"

enum {
	FIELD_OFFSET = 0x04,
	FIELD_KIND = 0x08,
	FIELD_SIZE = 0x0c,
	FIELD_NAME = 0x20,
	FIELD_RECORD_SIZE = 72,
	/* A block of branches may well be listed register by register. */
	FIELDS_NAMED_MAX = 12,
};

enum field_kind {
	KIND_PLACE = 1, /* address, CPU, process and event */
	KIND_TIME = 7,
	KIND_DESCRIPTOR = 31,
	KIND_REGISTER = 36,
};

struct field {
	uint32_t offset;
	uint32_t size;
	uint16_t kind;
	const char *name; /* or NULL */
};

struct fields CONV_VECTOR_OF(struct field);

/* The list repeats for each event; this keeps each field once. */
static struct conv_error *read_fields(struct conv_sep_file *file, struct fields *fields)
{
	struct conv_cursor section;
	CONV_TRY(conv_sep_section_peek(file, file->fields, &section));
	/* Requests point into the vector, so it must not move. */
	if (!conv_vector_reserve(fields, section.left / FIELD_RECORD_SIZE))
		return conv_error_no_memory();
	CONV_CLEANUP(conv_table_deinit) struct conv_table seen = { 0 };
	while (section.left >= FIELD_RECORD_SIZE) {
		struct conv_cursor record = conv_cursor_split(&section, FIELD_RECORD_SIZE);
		struct field field = {
			.offset = conv_sep_u32(record, FIELD_OFFSET),
			.size = conv_sep_u32(record, FIELD_SIZE),
			.kind = (uint16_t)conv_sep_u32(record, FIELD_KIND),
		};
		uint64_t key = (uint64_t)field.kind << 32 | field.offset;
		if (conv_table_get(&seen, key))
			continue;
		if (!conv_table_set(&seen, key, 1) || !conv_vector_push(fields, field))
			return conv_error_no_memory();
		CONV_TRY(conv_sep_text_request(file, conv_sep_u64(record, FIELD_NAME),
					       &conv_vector_last(fields)->name));
	}
	return conv_sep_texts_fetch(file);
}

static bool is_misplaced(const struct field *field)
{
	return (field->kind == KIND_PLACE && field->offset != CONV_SEP_SAMPLE_IP) ||
	       (field->kind == KIND_TIME && field->offset != CONV_SEP_SAMPLE_TIME);
}

/* The two registers count clock cycles, which a profile has no use for. */
static bool is_understood(const struct field *field)
{
	if (field->kind == KIND_REGISTER && field->name)
		return strcmp(field->name, "MPERF") == 0 || strcmp(field->name, "APERF") == 0;
	return field->kind == KIND_DESCRIPTOR || field->kind == KIND_PLACE ||
	       field->kind == KIND_TIME;
}

static void describe_unknown(const struct fields *fields, uint64_t sample_size,
			     struct conv_buffer *text)
{
	size_t count = 0;
	uint64_t listed_end = CONV_SEP_SAMPLE_COMMON_SIZE;
	conv_vector_for_each(field, fields) {
		listed_end = CONV_MAX(listed_end, (uint64_t)field->offset + field->size);
		if (is_understood(field) || ++count > FIELDS_NAMED_MAX)
			continue;
		conv_buffer_format(text, "%s%s (kind %u, %" PRIu32 " bytes at %#" PRIx32 ")",
				   count > 1 ? ", " : "", field->name ? field->name : "unnamed",
				   field->kind, field->size, field->offset);
	}
	if (count > FIELDS_NAMED_MAX)
		conv_buffer_format(text, " and %zu more", count - FIELDS_NAMED_MAX);
	if (listed_end < sample_size)
		conv_buffer_format(text, "%s%" PRIu64 " unlisted bytes at %#" PRIx64,
				   count > 0 ? ", " : "", sample_size - listed_end, listed_end);
}

struct conv_error *conv_sep_fields_check(struct conv_sep_file *file)
{
	const struct conv_trace *trace = file->trace;
	CONV_AUTO_VECTOR struct fields fields = { 0 };
	CONV_TRY(read_fields(file, &fields));
	conv_vector_for_each(field, &fields) {
		if (is_misplaced(field))
			return conv_error_create(
				CONV_UNSUPPORTED,
				"%s: its samples have an unknown layout, with field kind %u at %#" PRIx32
				"; " CONV_SEP_SCRIPT_REMEDY,
				trace->info.name, field->kind, field->offset);
	}
	CONV_AUTO_BUFFER struct conv_buffer unknown = { 0 };
	describe_unknown(&fields, file->samples.record_size, &unknown);
	if (*conv_buffer_text(&unknown))
		conv_warn(trace->log, CONV_UNSUPPORTED,
			  "%s: its samples hold fields that are not understood: %s; using only the "
			  "sampled addresses; for branch records, " CONV_SEP_SCRIPT_REMEDY,
			  trace->info.name, conv_buffer_text(&unknown));
	return conv_buffer_status(&unknown);
}
