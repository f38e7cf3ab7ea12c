#include "trace/script/columns.h"

#include "trace/script/frames.h"

/* The least widths that perf pads to. A blank comes between columns. */
enum {
	COMM_WIDTH = 16,
	ID_WIDTH = 5,
	PERIOD_WIDTH = 10,
	ADDRESS_WIDTH = 16,
};

enum {
	/* The ip of a memory sample comes after some thirty words. */
	WORDS_MAX = 64,
	/* The kernel's limit is 15, but other recorders keep longer names. */
	COMM_LENGTH_MAX = 128,
	NANOSECOND_DIGITS = 9,
};

struct words {
	struct conv_scan line;
	struct conv_scan items[WORDS_MAX];
	size_t count;
	bool starts_with_name; /* the first item is known to be one, blanks and all */
};

/* If a recording does not name an event, perf calls it "raw 0x20c4:u" or the like. */
static struct conv_scan read_word(struct conv_scan *text)
{
	const char *start = text->next;
	conv_scan_literal(text, "raw 0x");
	return (struct conv_scan){ start, conv_scan_word(text).end };
}

static void split_words(struct conv_scan text, const char *name_end, struct words *words)
{
	words->line = text;
	words->count = 0;
	words->starts_with_name = name_end > text.next;
	if (words->starts_with_name) {
		words->items[words->count++] =
			conv_scan_trimmed((struct conv_scan){ text.next, name_end });
		text.next = name_end;
	}
	for (conv_scan_blanks(&text); !conv_scan_is_done(text) && words->count < WORDS_MAX;
	     conv_scan_blanks(&text))
		words->items[words->count++] = read_word(&text);
}

static size_t end_column(const struct words *words, size_t index)
{
	return (size_t)(words->items[index].end - words->line.next);
}

/* With the blanks before the word, except the one that parts it from another column. */
static size_t width(const struct words *words, size_t index)
{
	return end_column(words, index) - (index > 0 ? end_column(words, index - 1) + 1 : 0);
}

static size_t blanks_after(const struct words *words, size_t index)
{
	const char *next =
		index + 1 < words->count ? words->items[index + 1].next : words->line.end;
	return (size_t)(next - words->items[index].end);
}

static bool is_name(const struct words *words, size_t index)
{
	return index == 0 && words->starts_with_name;
}

/* Whether the word ends where a padded comm does. A period after a tid ends there too. */
static bool ends_comm(const struct words *words, size_t index)
{
	return end_column(words, index) == COMM_WIDTH && *words->line.next == ' ' &&
	       (index == 0 || width(words, index) < ID_WIDTH);
}

static bool is_padded_address(const struct words *words, size_t index)
{
	uint64_t value;
	if (is_name(words, index) || width(words, index) < ADDRESS_WIDTH - (index > 0) ||
	    !conv_scan_is_hex(words->items[index], &value))
		return false;
	if (!ends_comm(words, index))
		return true;
	/*
	 * Old perf starts a line with the ip, but `dd` is a name.
	 * A number follows only the name.
	 */
	if (index + 1 == words->count)
		return blanks_after(words, index) < 2;
	return blanks_after(words, index) == 1 && !conv_is_digit(*words->items[index + 1].next);
}

static bool read_time(struct conv_scan word, uint64_t *time_ns)
{
	uint64_t seconds;
	uint64_t fraction;
	if (!conv_scan_suffix(&word, ":") || !conv_scan_decimal(&word, &seconds) ||
	    !conv_scan_literal(&word, ".") || !conv_scan_is_decimal(word, &fraction) ||
	    conv_scan_left(word) > NANOSECOND_DIGITS)
		return false;
	for (size_t digits = conv_scan_left(word); digits < NANOSECOND_DIGITS; digits++)
		fraction *= 10;
	*time_ns = conv_saturating_add(conv_saturating_multiply(seconds, CONV_SECOND_NS), fraction);
	return true;
}

static bool is_label(const struct words *words, size_t index)
{
	return index < words->count && !is_name(words, index) &&
	       conv_scan_left(words->items[index]) > 1 &&
	       conv_scan_ends_with(words->items[index], ":");
}

/* A comm may end in a colon as well, but then no address comes next. */
static bool is_part_of_comm(const struct words *words, size_t index, enum conv_script_sequel sequel)
{
	size_t next = index + 1;
	if (end_column(words, index) > COMM_WIDTH || next == words->count ||
	    is_padded_address(words, next))
		return false;
	uint64_t value;
	return sequel == CONV_SCRIPT_NO_IP || next + 1 < words->count ||
	       blanks_after(words, next) > 1 || !conv_scan_is_hex(words->items[next], &value);
}

/* A comm may look like a time, too. */
static bool precedes_time(const struct words *words, size_t index)
{
	uint64_t time_ns;
	return end_column(words, index) <= COMM_WIDTH && index + 1 < words->count &&
	       read_time(words->items[index + 1], &time_ns);
}

/* The index of the time, else of the event, else the count. Only these two end in a colon. */
static size_t find_label(const struct words *words, enum conv_script_sequel sequel)
{
	uint64_t time_ns;
	for (size_t i = 0; i < words->count; i++) {
		if (is_label(words, i)) {
			if (precedes_time(words, i))
				continue;
			if (read_time(words->items[i], &time_ns) ||
			    !is_part_of_comm(words, i, sequel))
				return i;
		} else if (end_column(words, i) > COMM_WIDTH && !is_label(words, i + 1) &&
			   is_padded_address(words, i)) {
			break;
		}
	}
	return words->count;
}

static bool read_cpu(struct conv_scan word, uint32_t *cpu)
{
	return conv_scan_literal(&word, "[") && conv_scan_suffix(&word, "]") &&
	       conv_scan_left(word) >= 3 &&
	       (conv_scan_literal(&word, "-01") || conv_scan_id(&word, cpu)) &&
	       conv_scan_is_done(word);
}

static bool is_made_of(struct conv_scan word, const char *characters)
{
	while (word.next < word.end && *word.next && strchr(characters, *word.next))
		word.next++;
	return conv_scan_is_done(word);
}

static bool is_misc(const struct words *words, size_t index)
{
	struct conv_scan word = words->items[index];
	return blanks_after(words, index) >= 3 && conv_scan_left(word) <= 3 &&
	       is_made_of(word, "KUHGgMESp");
}

static bool is_date(struct conv_scan word)
{
	return conv_scan_left(word) == strlen("2000-01-01") && word.next[4] == '-' &&
	       is_made_of(word, "0123456789-");
}

static bool read_ids(const struct words *words, size_t index, struct conv_script_columns *columns)
{
	struct conv_scan word = words->items[index];
	uint32_t first;
	if (!conv_scan_id(&word, &first))
		return false;
	if (conv_scan_is_done(word) && width(words, index) >= ID_WIDTH) {
		columns->ids = CONV_SCRIPT_LONE_ID;
		columns->tid = first;
	} else if (conv_scan_literal(&word, "/") && conv_scan_id(&word, &columns->tid) &&
		   conv_scan_is_done(word)) {
		columns->ids = CONV_SCRIPT_BOTH_IDS;
		columns->pid = first;
	}
	return columns->ids != CONV_SCRIPT_NO_ID;
}

bool conv_script_columns_have_address(struct conv_scan text, const char *name_end)
{
	struct words words;
	split_words(text, name_end, &words);
	for (size_t i = 0; i < words.count; i++) {
		if (end_column(&words, i) > COMM_WIDTH && is_padded_address(&words, i))
			return true;
	}
	return false;
}

static bool may_be_column(const struct words *words, size_t count)
{
	return count > 0 && !is_name(words, count - 1) && !ends_comm(words, count - 1);
}

/* Reads the first `count` words from right to left, since the comm can be anything. */
static bool read_leading(const struct words *words, size_t count,
			 struct conv_script_columns *columns)
{
	if (!columns->has_time && may_be_column(words, count) &&
	    width(words, count - 1) >= PERIOD_WIDTH)
		count -= conv_scan_is_decimal(words->items[count - 1], &columns->period);
	if (count >= 2 && !is_name(words, count - 2) && is_date(words->items[count - 2]))
		count -= 2;
	if (may_be_column(words, count))
		count -= is_misc(words, count - 1);
	if (may_be_column(words, count))
		count -= read_cpu(words->items[count - 1], &columns->cpu);
	if (may_be_column(words, count))
		count -= read_ids(words, count - 1, columns);
	if (count > 0)
		columns->comm =
			(struct conv_scan){ words->items[0].next, words->items[count - 1].end };
	return conv_scan_left(columns->comm) <= COMM_LENGTH_MAX;
}

/* Reads time, period and event from the label at `index` on. Returns the index after them. */
static size_t read_labels(const struct words *words, size_t index,
			  struct conv_script_columns *columns)
{
	columns->has_time = read_time(words->items[index], &columns->time_ns);
	if (columns->has_time && ++index < words->count) {
		if (is_label(words, index + 1) || width(words, index) == PERIOD_WIDTH)
			index += conv_scan_is_decimal(words->items[index], &columns->period);
	}
	if (is_label(words, index)) {
		columns->event = words->items[index++];
		columns->event.end--;
	}
	return index;
}

/*
 * Data addresses and weights are padded like the ip, and come before it. A physical address comes
 * after it, with no blank of its own. Returns the count if there is no ip.
 */
static size_t find_padded_ip(const struct words *words, size_t first)
{
	size_t ip = words->count;
	for (size_t i = first; i < words->count; i++) {
		if (is_padded_address(words, i) &&
		    (ip == words->count || width(words, i) >= ADDRESS_WIDTH))
			ip = i;
	}
	return ip;
}

/* Other tools do not pad the ip. Two blanks before the branches mean some other column. */
static size_t find_bare_ip(const struct words *words, size_t first, enum conv_script_sequel sequel)
{
	if (first > 0 || words->count == 0)
		return first;
	if (is_name(words, words->count - 1))
		return words->count;
	size_t last = words->count - 1;
	if (sequel == CONV_SCRIPT_BRANCHES)
		return blanks_after(words, last) == 1 ? last : words->count;
	bool is_number = last == 0 && conv_is_digit(*words->items[0].next);
	return is_number && blanks_after(words, 0) == 0 ? 0 : words->count;
}

/* "sched:sched_switch", unlike "cycles:ppp". Its samples have text of their own and no ip. */
static bool is_tracepoint(struct conv_scan event)
{
	return conv_scan_past(&event, ":") && !is_made_of(event, "ukhpPGHSDIWebR:");
}

static size_t count_before_addresses(const struct words *words, size_t limit)
{
	size_t count = 0;
	while (count < limit && !is_padded_address(words, count))
		count++;
	return count;
}

bool conv_script_columns_read(struct conv_scan text, const char *name_end,
			      enum conv_script_sequel sequel, struct conv_script_columns *columns)
{
	struct words words;
	split_words(text, name_end, &words);
	*columns = (struct conv_script_columns){ 0 };
	size_t label = find_label(&words, sequel);
	size_t rest = label < words.count ? read_labels(&words, label, columns) : 0;

	size_t ip = words.count;
	if (sequel != CONV_SCRIPT_NO_IP) {
		ip = find_padded_ip(&words, rest);
		columns->is_evident = ip < words.count;
		if (ip == words.count)
			ip = find_bare_ip(&words, rest, sequel);
		columns->has_ip = ip < words.count &&
				  conv_script_is_address(words.items[ip], &columns->runtime_addr);
	}
	if (rest == 0)
		label = count_before_addresses(&words, columns->has_ip ? ip : words.count);
	if (!read_leading(&words, label, columns))
		return false;
	columns->is_evident |= columns->has_time && columns->ids != CONV_SCRIPT_NO_ID;

	if (columns->has_ip || sequel == CONV_SCRIPT_NO_IP)
		return true;
	if (rest > 0 && rest < words.count)
		return columns->has_time && is_tracepoint(columns->event);
	/* A sample with an empty stack and no ip. perf ends each of these columns with a blank. */
	bool has_shape = rest > 0 || columns->ids != CONV_SCRIPT_NO_ID || columns->period > 0 ||
			 conv_scan_left(text) == COMM_WIDTH + 1;
	return sequel == CONV_SCRIPT_BRANCHES || columns->is_evident ||
	       (has_shape && conv_scan_ends_with(text, " "));
}
