/* perf-PID.map: lines of "START SIZE name", the numbers in hex. */
#include <inttypes.h>

#include "input/scan.h"
#include "jit/formats.h"

/* Consumes a number and the blanks that must follow it. */
static bool read_hex(struct conv_scan *line, uint64_t *number)
{
	/* The format has no "0x", but the JVM writes one and perf accepts it. */
	if (!conv_scan_literal(line, "0x"))
		conv_scan_literal(line, "0X");
	bool is_number = conv_scan_is_hex(conv_scan_word(line), number);
	conv_scan_blanks(line);
	return is_number;
}

/* Returns whether the line, which starts at `offset`, is sound. */
static bool take_line(struct conv_jit_reading *reading, struct conv_jit_overlay *overlay,
		      struct conv_cursor bytes, uint64_t offset)
{
	const char *start = (const char *)bytes.next;
	struct conv_scan line = { start, start + bytes.left };
	conv_scan_literal(&line, "\xef\xbb\xbf"); /* a byte order mark */
	conv_scan_suffix(&line, "\r");
	conv_scan_blanks(&line);
	if (conv_scan_is_done(line))
		return true;
	struct conv_jit_region region;
	if (!read_hex(&line, &region.runtime_addr) || !read_hex(&line, &region.size) ||
	    conv_scan_is_done(line) || *line.next == '\0')
		return false;
	region.name_offset = offset + (uint64_t)(line.next - start);
	conv_jit_overlay_lay(overlay, region);
	reading->regions++;
	return true;
}

/* Cuts `bytes` short at a newline, if it has one. */
static bool cut_at_newline(struct conv_cursor *bytes)
{
	const uint8_t *newline = memchr(bytes->next, '\n', bytes->left);
	if (newline)
		bytes->left = (size_t)(newline - bytes->next);
	return newline != NULL;
}

/* Moves `offset` past the next newline. False if the file ends first. */
static bool pass_newline(struct conv_jit_file *file, uint64_t *offset)
{
	while (*offset < file->size) {
		struct conv_cursor bytes = conv_jit_file_peek(file, *offset);
		bool has_newline = cut_at_newline(&bytes);
		*offset += bytes.left + has_newline;
		if (has_newline)
			return true;
	}
	return false;
}

struct conv_error *conv_jit_read_perf_map(struct conv_jit_reading *reading)
{
	CONV_CLEANUP(conv_jit_overlay_deinit) struct conv_jit_overlay overlay = { 0 };
	CONV_TRY(conv_jit_overlay_init(&overlay, reading->hits));
	struct conv_jit_file *file = &reading->file;
	uint64_t damaged = 0;
	uint64_t first_damaged = 0;
	for (uint64_t offset = 0, number = 1; offset < file->size; number++) {
		struct conv_cursor line = conv_jit_file_peek(file, offset);
		cut_at_newline(&line);
		if (!take_line(reading, &overlay, line, offset) && damaged++ == 0)
			first_damaged = number;
		offset += line.left;
		if (!pass_newline(file, &offset))
			conv_warn(file->log, CONV_TRUNCATED,
				  "%s: line %" PRIu64 " has no end, so its name may be cut; "
				  "copy the file again once the program has finished",
				  file->path, number);
	}
	if (damaged > 0)
		conv_warn(file->log, CONV_DAMAGED,
			  "%s: line %" PRIu64 " is not \"START SIZE name\" (%" PRIu64
			  " such line%s skipped); check that this is a perf map",
			  file->path, first_damaged, damaged, conv_plural(damaged));
	conv_jit_overlay_name(&overlay, reading->hits);
	return NULL;
}
