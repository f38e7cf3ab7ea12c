#include "trace/script/records.h"

#define RECORD_PREFIX "PERF_RECORD_"

enum {
	/* No choice of columns before a record is wider. */
	COLUMNS_WIDTH_MAX = 256,
	/* The prefix's "O" is rare elsewhere, so memchr seldom stops. */
	RARE_LETTER_INDEX = 8,
};

const char *conv_script_record_find(struct conv_scan line)
{
	const char *limit = line.next + CONV_MIN(conv_scan_left(line), (size_t)COLUMNS_WIDTH_MAX);
	const char *letter = line.next;
	for (; (letter = memchr(letter, 'O', (size_t)(limit - letter))); letter++) {
		if (letter - line.next < RARE_LETTER_INDEX)
			continue;
		struct conv_scan record = { letter - RARE_LETTER_INDEX, line.end };
		if (conv_scan_starts_with(record, RECORD_PREFIX) &&
		    (record.next == line.next || conv_is_blank(record.next[-1])))
			return record.next;
	}
	return NULL;
}

static const char *keep_text(struct conv_script_records *records, struct conv_scan text)
{
	records->text.bytes.count = 0;
	conv_buffer_append(&records->text, text.next, conv_scan_left(text));
	return conv_buffer_text(&records->text);
}

static bool read_ids(struct conv_scan *scan, const char *separator, uint32_t *pid, uint32_t *tid)
{
	return conv_scan_id(scan, pid) && conv_scan_literal(scan, separator) &&
	       conv_scan_id(scan, tid);
}

/* printf's %#x gives 0 no prefix. */
static bool read_number(struct conv_scan *scan, uint64_t *value)
{
	conv_scan_literal(scan, "0x");
	return conv_scan_hex(scan, value);
}

/* "[START(SIZE) @ OFFSET]:", with a device and inode or a build id after the offset. */
static bool read_place(struct conv_script_records *records, struct conv_scan *scan,
		       struct conv_map *map)
{
	if (!conv_scan_literal(scan, "[") || !read_number(scan, &map->runtime_addr) ||
	    !conv_scan_literal(scan, "(") || !read_number(scan, &map->size) ||
	    !conv_scan_literal(scan, ") @ ") || !read_number(scan, &map->file_offset))
		return false;
	if (!conv_scan_starts_with(*scan, " ") && !conv_scan_starts_with(*scan, "]"))
		return false;
	if (conv_scan_literal(scan, " <")) {
		if (!conv_scan_build_id(scan, &records->build_id) || !conv_scan_literal(scan, ">"))
			return false;
		map->build_id = records->build_id.size > 0 ? &records->build_id : NULL;
	}
	return conv_scan_past(scan, "]:");
}

/* "x" or "r" for MMAP, and as in /proc/PID/maps for MMAP2. */
static bool read_protection(struct conv_scan word, struct conv_event *event)
{
	/* perf leaves the protection empty in the kernel mappings that it makes up. */
	bool is_made_up = event->pid == CONV_PID_KERNEL && conv_scan_starts_with(word, "---");
	event->map.executable = is_made_up || conv_scan_contains(word, "x");
	return conv_scan_left(word) == 1 || conv_scan_left(word) == 4;
}

static bool is_windows_path(const char *path)
{
	bool has_drive = path[0] != '\0' && path[0] != '/' && path[1] == ':';
	return has_drive || path[0] == '\\';
}

static bool read_map(struct conv_script_records *records, struct conv_scan scan,
		     struct conv_event *event)
{
	struct conv_map *map = &event->map;
	event->kind = CONV_EVENT_MAP;
	conv_scan_blanks(&scan);
	if (!read_ids(&scan, "/", &event->pid, &event->tid) || !conv_scan_literal(&scan, ":"))
		return false;
	conv_scan_blanks(&scan);
	if (!read_place(records, &scan, map))
		return false;
	conv_scan_blanks(&scan);
	if (!read_protection(conv_scan_word(&scan), event))
		return false;
	map->path = keep_text(records, conv_scan_trimmed(scan));

	/* SEP gives the image base with the offset of the first section. */
	if (is_windows_path(map->path))
		map->file_offset = 0;
	bool lacks_thread = event->tid == 0 && event->pid != 0 && event->pid != CONV_PID_KERNEL;
	records->is_from_sep |= lacks_thread;
	return true;
}

/* ": NAME:PID/TID", where the name may hold colons. */
static bool read_name(struct conv_script_records *records, struct conv_scan scan,
		      struct conv_event *event)
{
	event->kind = conv_scan_literal(&scan, " exec") ? CONV_EVENT_EXEC : CONV_EVENT_RENAME;
	if (!conv_scan_literal(&scan, ": "))
		return false;
	const char *colon = memrchr(scan.next, ':', conv_scan_left(scan));
	if (!colon)
		return false;
	event->name = keep_text(records, (struct conv_scan){ scan.next, colon });
	scan.next = colon + 1;
	return read_ids(&scan, "/", &event->pid, &event->tid) &&
	       conv_scan_is_done(conv_scan_trimmed(scan));
}

static bool read_fork_or_exit(struct conv_scan scan, struct conv_event *event)
{
	return conv_scan_literal(&scan, "(") && read_ids(&scan, ":", &event->pid, &event->tid) &&
	       conv_scan_literal(&scan, "):(") &&
	       read_ids(&scan, ":", &event->parent.pid, &event->parent.tid) &&
	       conv_scan_literal(&scan, ")");
}

/* The count ends the line, however a release of perf words the rest. */
static bool add_loss(struct conv_scan scan, uint64_t *total)
{
	struct conv_scan digits = conv_scan_trimmed(scan);
	for (digits.next = digits.end; digits.next > scan.next && conv_is_digit(digits.next[-1]);)
		digits.next--;
	uint64_t count;
	if (!conv_scan_is_decimal(digits, &count))
		return false;
	conv_accumulate(total, count);
	return true;
}

/* Returns what was expected if the record is unreadable. Those of other kinds are skipped. */
static const char *read_record(struct conv_script_records *records, struct conv_scan scan,
			       struct conv_recorder_losses *losses, struct conv_event *event)
{
	if (conv_scan_literal(&scan, "MMAP")) {
		conv_scan_literal(&scan, "2");
		if (!read_map(records, scan, event))
			return "a mapping, as PID/TID: [0xSTART(0xSIZE) @ OFFSET ...]: r-xp PATH";
	} else if (conv_scan_literal(&scan, "COMM")) {
		if (!read_name(records, scan, event))
			return "a name, as NAME:PID/TID";
	} else if (conv_scan_starts_with(scan, "FORK") || conv_scan_starts_with(scan, "EXIT")) {
		event->kind = *scan.next == 'F' ? CONV_EVENT_FORK : CONV_EVENT_EXIT;
		scan.next += strlen("FORK");
		if (!read_fork_or_exit(scan, event))
			return "a task and its parent, as (PID:TID):(PID:TID)";
	} else if (conv_scan_literal(&scan, "LOST")) {
		bool is_samples = conv_scan_literal(&scan, "_SAMPLES");
		if (!add_loss(scan, is_samples ? &losses->lost_samples : &losses->lost_records))
			return "the number lost, at the end of the line";
	} else if (conv_scan_literal(&scan, "THROTTLE")) {
		losses->throttles++;
	} else if (conv_scan_literal(&scan, "FINISHED_ROUND")) {
		event->kind = CONV_EVENT_ROUND;
	}
	return NULL;
}

struct conv_error *conv_script_record_read(struct conv_script_records *records,
					   const struct conv_lines *lines, const char *start,
					   struct conv_recorder_losses *losses,
					   struct conv_event *event)
{
	memset(event, 0, sizeof(*event));
	struct conv_scan body = { start + strlen(RECORD_PREFIX), lines->text.end };
	const char *expected = read_record(records, body, losses, event);
	if (expected)
		return conv_lines_unreadable(lines, body.next, expected);
	return conv_buffer_status(&records->text);
}
