#include "trace/script/branches.h"

#include "trace/script/build_ids.h"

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
	if (!conv_scan_literal(scan, "0x")) {
		struct conv_scan rest = *scan;
		bool is_read = conv_script_qualified_address(&rest, runtime_addr);
		scan->next = rest.next;
		return is_read;
	}
	if (!conv_scan_hex(scan, runtime_addr))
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

enum {
	/* The most that read_usual_entry looks at up to the end of the cycles. */
	USUAL_ENTRY_SIZE = 48,
	SHORTEST_USUAL_ENTRY = sizeof("0x1/0x1/P/-/-/"),
	CYCLE_DIGITS_MAX = 4,
};

/* One more than the flags that a letter stands for. */
static const uint8_t predictions[256] = {
	['-'] = 1,
	['P'] = CONV_BRANCH_PREDICTED + 1,
	['M'] = CONV_BRANCH_MISPREDICTED + 1,
};

/* After the cycles. "SPEC_WRONG_PATH" matters, and a digit may belong to the next entry. */
static inline bool can_skip(char character)
{
	return character > ' ' && character != 'W' && !conv_is_digit(character);
}

/*
 * Reads "0xFROM/0xTO/P/-/-/CYCLES" and the like, if both addresses have so many digits. Knowing
 * where each part lies, the processor works on several entries at once. False, consuming nothing,
 * for any other form.
 */
static inline bool read_usual_entry(struct conv_scan *scan, size_t digits,
				    struct conv_branch *branch)
{
	if (conv_scan_left(*scan) < USUAL_ENTRY_SIZE)
		return false;
	const char *from = scan->next + strlen("0x");
	const char *to = from + digits + strlen("/0x");
	const char *next = to + digits;
	uint8_t prediction = predictions[(uint8_t)next[1]];
	if (memcmp(from - 2, "0x", 2) != 0 || memcmp(to - 3, "/0x", 3) != 0 || next[0] != '/' ||
	    prediction == 0 || memcmp(next + 2, "/-/-/", 5) != 0 ||
	    !conv_two_hex_numbers(from, to, digits, &branch->from, &branch->to))
		return false;

	next += strlen("/P/-/-/");
	uint64_t cycles = 0;
	for (int i = 0; i < CYCLE_DIGITS_MAX && conv_is_digit(*next); i++)
		cycles = cycles * 10 + (uint64_t)(*next++ - '0');
	branch->flags = cycles << CONV_BRANCH_CYCLES_SHIFT | (prediction - 1U);
	while (next < scan->end && can_skip(*next))
		next++;
	if (next == scan->end || *next != ' ')
		return false;
	scan->next = next + 1;
	conv_scan_blanks(scan);
	return true;
}

/* The vector has room for them. Out of line, so that the loop has the registers to itself. */
__attribute__((noinline)) static void read_usual_entries(struct conv_scan *scan, size_t digits,
							 struct conv_branches *branches)
{
	struct conv_scan rest = *scan;
	struct conv_branch *branch = branches->items + branches->count;
	while (read_usual_entry(&rest, digits, branch))
		branch++;
	branches->count = (size_t)(branch - branches->items);
	scan->next = rest.next;
}

static size_t hex_digits_of(uint64_t value)
{
	return (size_t)(63 - __builtin_clzll(value | 1)) / 4 + 1;
}

const char *conv_script_branches_find(struct conv_scan line)
{
	const char *letter = line.next;
	for (; (letter = memchr(letter, 'x', (size_t)(line.end - letter))); letter++) {
		if (letter == line.next || letter[-1] != '0')
			continue;
		const char *start = conv_script_qualifier_start(line, letter - 1);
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

static struct conv_error *unreadable(const struct conv_lines *lines, const char *place)
{
	return conv_lines_unreadable(lines, place, "a branch such as 0x4011a0/0x401130/P/-/-/0");
}

struct conv_error *conv_script_branch_read(const struct conv_lines *lines, struct conv_scan *text,
					   struct conv_branches *branches)
{
	if (conv_scan_is_done(*text))
		return NULL;
	struct conv_scan rest = *text;
	struct conv_branch branch;
	if (!read_entry(&rest, &branch)) {
		if (!is_later_column(*text))
			return unreadable(lines, text->next);
		text->next = text->end;
		return NULL;
	}
	conv_scan_blanks(&rest);
	*text = rest;
	return conv_vector_push(branches, branch) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_script_branches_read(const struct conv_lines *lines, struct conv_scan text,
					     struct conv_branches *branches)
{
	while (!conv_scan_is_done(text)) {
		if (!conv_vector_reserve(branches, conv_scan_left(text) / SHORTEST_USUAL_ENTRY))
			return conv_error_no_memory();
		read_usual_entries(&text, hex_digits_of(conv_vector_last(branches)->from),
				   branches);
		CONV_TRY(conv_script_branch_read(lines, &text, branches));
	}
	return NULL;
}
