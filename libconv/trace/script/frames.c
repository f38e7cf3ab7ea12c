#include "trace/script/frames.h"

#include "trace/script/branches.h"
#include "trace/script/build_ids.h"

bool conv_script_is_address(struct conv_scan word, uint64_t *printed)
{
	if (conv_scan_is_hex(word, printed))
		return true;
	if (conv_scan_literal(&word, "0x"))
		return conv_scan_is_hex(word, printed);
	return conv_script_qualified_address(&word, printed) && conv_scan_is_done(word);
}

bool conv_script_frame_read(struct conv_scan line, uint64_t *printed, struct conv_scan *path)
{
	line = conv_scan_trimmed(line);
	if (!conv_script_is_address(conv_scan_word(&line), printed))
		return false;
	*path = (struct conv_scan){ line.end, line.end };
	/* Symbols and paths may both hold parentheses, but only a path starts in these ways. */
	if (conv_scan_suffix(&line, ")") &&
	    (conv_scan_past(&line, " (/") || conv_scan_past(&line, " ([")))
		*path = (struct conv_scan){ line.next - 1, line.end };
	return true;
}

bool conv_script_is_inlined(struct conv_scan line)
{
	return conv_scan_ends_with(conv_scan_trimmed(line), " (inlined)");
}

/* Two blanks, then "FILE:LINE", "SYMBOL+OFFSET" or "FILE[ADDRESS]". */
bool conv_script_is_source_line(struct conv_scan line)
{
	if (!conv_scan_literal(&line, "  ") || conv_scan_starts_with(line, " "))
		return false;
	line = conv_scan_trimmed(line);
	conv_scan_suffix(&line, " (inlined)");
	bool is_address = conv_scan_suffix(&line, "]");
	const char *end = line.end;
	while (line.end > line.next && (is_address ? conv_scan_digits[(uint8_t)line.end[-1]] != 0
						   : conv_is_digit(line.end[-1])))
		line.end--;
	if (line.end == end)
		return false;
	if (is_address)
		return conv_scan_suffix(&line, "[") && !conv_scan_ends_with(line, " ");
	/* perf calls a thread without a name ":PID". */
	return (conv_scan_ends_with(line, ":") && !conv_scan_ends_with(line, " :")) ||
	       conv_scan_ends_with(line, "+");
}

bool conv_script_is_lone_address(struct conv_scan line)
{
	uint64_t printed;
	return conv_script_is_address(conv_scan_trimmed(line), &printed);
}

bool conv_script_starts_with_call_chain(struct conv_scan text)
{
	struct conv_scan line;
	do {
		line = conv_scan_trimmed(conv_lines_split(&text));
	} while (conv_script_is_lone_address(line));
	return !conv_scan_is_done(line) && conv_script_branches_find(line) == line.next;
}

size_t conv_script_shortest_bare_frame(struct conv_scan text)
{
	size_t shortest = 0;
	bool follows_bare = false;
	for (;;) {
		struct conv_scan line = conv_lines_split(&text);
		/* The last line may be cut short. */
		if (conv_scan_is_done(text))
			return shortest;
		struct conv_scan digits = conv_scan_trimmed(line);
		bool is_bare = digits.next == line.next && conv_script_is_lone_address(line);
		if (is_bare && follows_bare && (shortest == 0 || conv_scan_left(digits) < shortest))
			shortest = conv_scan_left(digits);
		follows_bare = is_bare;
	}
}
