#include "trace/script/names.h"

#include "trace/script/branches.h"
#include "trace/script/records.h"

enum {
	NAME_LENGTH_MAX = 15,
	/* perf pads a name to this width, except in text with call chains. */
	NAME_WIDTH = 16,
	LATENCY_NAME_WIDTH = 8, /* with -L, to which it is cut too */
	ID_WIDTH = 5,
	PERIOD_WIDTH = 10,
};

bool conv_script_starts_as_comment(struct conv_scan text)
{
	conv_scan_blanks(&text);
	return conv_scan_starts_with(text, "#") || conv_scan_starts_with(text, ";") ||
	       conv_scan_starts_with(text, "//");
}

static bool has_mark(struct conv_scan name)
{
	return conv_script_starts_as_comment(name) || conv_scan_contains(name, "0x") ||
	       conv_scan_contains(name, "PERF_RECORD_") || conv_script_has_branch_flags(name);
}

/* Both take the text from the blank that ends a column. Only a name comes before the ids. */
static bool ids_follow(struct conv_scan text)
{
	const char *start = text.next + 1;
	conv_scan_blanks(&text);
	uint32_t id;
	if (!conv_scan_id(&text, &id))
		return false;
	bool is_padded = text.next - start >= ID_WIDTH && text.next - start < PERIOD_WIDTH;
	if (conv_scan_literal(&text, "/"))
		is_padded = conv_scan_id(&text, &id);
	return is_padded && (conv_scan_is_done(text) || *text.next == ' ');
}

/* A period, an address, a branch stack or a record, as perf spaces them. */
static bool padded_column_follows(struct conv_scan text)
{
	if (conv_script_record_find(text))
		return true;
	for (;;) {
		const char *start = text.next + 1;
		conv_scan_blanks(&text);
		if (conv_scan_is_done(text))
			return false;
		if (conv_scan_starts_with(text, "0x"))
			return text.next > start;
		uint64_t number;
		if (conv_scan_is_hex(conv_scan_word(&text), &number) &&
		    text.next - start >= PERIOD_WIDTH)
			return true;
	}
}

static const char *padded_name_end(struct conv_scan line)
{
	if (conv_scan_left(line) <= NAME_WIDTH || line.next[NAME_WIDTH] != ' ')
		return line.next;
	struct conv_scan name = { line.next, line.next + NAME_WIDTH };
	struct conv_scan rest = { name.end, line.end };
	if (has_mark(name))
		return ids_follow(rest) || padded_column_follows(rest) ? name.end : line.next;
	/* A blank there is part of a wider column, unless the name is empty. */
	bool ends_column = name.end[-1] != ' ' || conv_scan_is_done(conv_scan_trimmed(name));
	return ends_column && ids_follow(rest) ? name.end : line.next;
}

/* Without ids, a comment is told from a name by the blank after its mark. */
static bool may_be_name(struct conv_scan first_word)
{
	uint32_t id;
	while (conv_script_starts_as_comment(first_word))
		first_word.next += *first_word.next == '/' ? 2 : 1;
	return !conv_scan_is_done(first_word) && !conv_scan_id(&first_word, &id);
}

/* Such a line holds no address: its call chain follows, or it is a record. */
static const char *bare_name_end(const struct conv_lines *lines)
{
	struct conv_scan line = lines->text;
	const char *by_ids = NULL;
	const char *by_mark = NULL;
	for (struct conv_scan rest = line;;) {
		conv_scan_blanks(&rest);
		struct conv_scan word = conv_scan_word(&rest);
		if (conv_scan_is_done(rest) || word.end - line.next > NAME_LENGTH_MAX)
			break;
		if (ids_follow(rest))
			by_ids = word.end;
		if (has_mark(word))
			by_mark = word.end;
	}
	if (!by_ids && !by_mark)
		return line.next;
	struct conv_scan rest = { by_ids ? by_ids : by_mark, line.end };
	if (conv_script_record_find(rest)) {
		struct conv_scan words = line;
		return by_ids || may_be_name(conv_scan_word(&words)) ? rest.next : line.next;
	}
	if (conv_script_branches_find(rest) < rest.end)
		return line.next;
	bool ends_in_blank = conv_scan_ends_with(line, " ");
	bool ends_in_column = ends_in_blank || conv_scan_ends_with(line, ":");
	bool starts_chain = by_ids ? lines->precedes_tab || ends_in_column
				   : lines->precedes_tab && ends_in_blank;
	return starts_chain ? rest.next : line.next;
}

static bool has_latency_name(struct conv_scan line)
{
	if (conv_scan_left(line) <= LATENCY_NAME_WIDTH)
		return false;
	struct conv_scan name = { line.next, line.next + LATENCY_NAME_WIDTH };
	return *name.end == ' ' && !conv_scan_ends_with(name, "  ") &&
	       ids_follow((struct conv_scan){ name.end, line.end }) && has_mark(name);
}

const char *conv_script_name_end(const struct conv_lines *lines)
{
	struct conv_scan line = lines->text;
	if (conv_scan_is_done(line) || *line.next == '\t')
		return line.next;
	const char *end = *line.next == ' ' ? padded_name_end(line) : bare_name_end(lines);
	bool is_sure = end > line.next && ids_follow((struct conv_scan){ end, line.end });
	return !is_sure && has_latency_name(line) ? line.next + LATENCY_NAME_WIDTH : end;
}
