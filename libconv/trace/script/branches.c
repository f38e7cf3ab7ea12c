#include "trace/script/branches.h"

/* What follows the path of a source is an address, and that of a target is a flag. */
static bool follows_path(struct conv_scan text)
{
	if (conv_scan_starts_with(text, "/0x"))
		return true;
	if (!conv_scan_literal(&text, "/P") && !conv_scan_literal(&text, "/M") &&
	    !conv_scan_literal(&text, "/-"))
		return false;
	conv_scan_literal(&text, "N");
	return conv_scan_starts_with(text, "/");
}

/* Where the "(path)" of the `dso` column ends, if it does. The path may hold parentheses itself. */
static const char *end_of_path(struct conv_scan text)
{
	for (struct conv_scan rest = text; conv_scan_past(&rest, ")");) {
		if (follows_path(rest))
			return rest.next;
	}
	return text.next;
}

/* Always inlined, so that the scan stays in registers: most of the reader's time goes here. */
static inline __attribute__((always_inline)) bool read_address(struct conv_scan *scan,
							       uint64_t *runtime_addr)
{
	if (!conv_scan_literal(scan, "0x") || !conv_scan_hex(scan, runtime_addr))
		return false;
	if (conv_scan_starts_with(*scan, "("))
		scan->next = end_of_path(*scan);
	return true;
}

static inline uint64_t read_flag(struct conv_scan *scan, const char *set, uint64_t flag)
{
	if (conv_scan_literal(scan, set))
		return flag;
	conv_scan_literal(scan, "/-");
	return 0;
}

/* Each release of perf has added fields at the end, so any number of them may be there. */
static inline bool read_flags(struct conv_scan *scan, uint64_t *ret)
{
	uint64_t flags = conv_scan_literal(scan, "/M")
				 ? CONV_BRANCH_MISPREDICTED
				 : read_flag(scan, "/P", CONV_BRANCH_PREDICTED);
	if (conv_scan_literal(scan, "N") || conv_scan_literal(scan, "/N"))
		flags |= CONV_BRANCH_NOT_TAKEN;
	flags |= read_flag(scan, "/X", CONV_BRANCH_IN_TRANSACTION);
	flags |= read_flag(scan, "/A", CONV_BRANCH_ABORT);
	if (conv_scan_literal(scan, "/")) {
		uint64_t cycles = 0;
		conv_scan_decimal(scan, &cycles);
		flags |= CONV_MIN(cycles, (uint64_t)CONV_BRANCH_CYCLES_MASK)
			 << CONV_BRANCH_CYCLES_SHIFT;
		struct conv_scan rest = conv_scan_word(scan);
		if (conv_scan_left(rest) > 1 && conv_scan_contains(rest, "SPEC_WRONG_PATH"))
			flags |= CONV_BRANCH_WRONG_PATH;
		/* Two entries that ran together. */
		if (conv_scan_left(rest) > 3 && conv_scan_contains(rest, "0x"))
			return false;
	}
	*ret = flags;
	return conv_scan_is_done(*scan) || conv_is_blank(*scan->next);
}

static inline bool read_entry(struct conv_scan *scan, struct conv_branch *branch)
{
	return read_address(scan, &branch->from) && conv_scan_literal(scan, "/") &&
	       read_address(scan, &branch->to) && read_flags(scan, &branch->flags);
}

const char *conv_script_branches_find(struct conv_scan line)
{
	const char *letter = line.next;
	for (; (letter = memchr(letter, 'x', (size_t)(line.end - letter))); letter++) {
		if (letter == line.next || letter[-1] != '0')
			continue;
		const char *start = letter - 1;
		if (start > line.next && !conv_is_blank(start[-1]))
			continue;
		struct conv_scan rest = { letter + 1, line.end };
		uint64_t from;
		if (conv_scan_hex(&rest, &from) &&
		    (conv_scan_starts_with(rest, "/") || conv_scan_starts_with(rest, "(")))
			return start;
	}
	return line.end;
}

bool conv_script_has_branch_flags(struct conv_scan text)
{
	return conv_scan_contains(text, "/-/-/") || conv_scan_contains(text, "/X/-/") ||
	       conv_scan_contains(text, "/-/A/") || conv_scan_contains(text, "/X/A/");
}

/* Of those that perf prints after the stack: insn, insnlen, ipc, phys_addr and the page sizes. */
static bool is_later_column(struct conv_scan text)
{
	if (conv_scan_starts_with(text, "insn") || conv_scan_starts_with(text, "ilen:") ||
	    conv_scan_starts_with(text, "IPC:") || conv_scan_starts_with(text, "N/A"))
		return true;
	uint64_t number;
	return !conv_scan_contains(text, "0x") && conv_scan_hex(&text, &number) &&
	       !conv_scan_contains(text, "/-");
}

struct conv_error *conv_script_branches_read(const struct conv_lines *lines, const char *start,
					     struct conv_script_branches *branches)
{
	struct conv_scan scan = { start, lines->text.end };
	while (!conv_scan_is_done(scan)) {
		const char *entry = scan.next;
		struct conv_branch branch;
		if (!read_entry(&scan, &branch)) {
			if (is_later_column((struct conv_scan){ entry, scan.end }))
				return NULL;
			return conv_lines_unreadable(lines, entry,
						     "a branch such as 0x4011a0/0x401130/P/-/-/0");
		}
		if (!conv_vector_push(branches, branch))
			return conv_error_no_memory();
		conv_scan_blanks(&scan);
	}
	return NULL;
}
