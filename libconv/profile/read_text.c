/*
 * Reads LLVM's text format.
 * Names may hold colons and spaces, so numbers are what anchors a line.
 */
#include <inttypes.h>

#include "input/lines.h"
#include "profile/context.h"
#include "profile/loading.h"
#include "profile/name_table.h"
#include "profile/readers.h"

struct reader {
	const struct conv_profile_file *file;
	struct conv_profile *profile;
	uint64_t line_number;
	struct conv_profile_nodes open; /* the current function, then its inlinees by depth */
	bool has_plain_name;
	uint64_t first_loose_line; /* 0 if there is none */
};

static struct conv_scan text_of(struct conv_cursor bytes)
{
	return (struct conv_scan){ (const char *)bytes.next,
				   (const char *)bytes.next + bytes.left };
}

static bool says_nothing(struct conv_scan line)
{
	line = conv_scan_trimmed(line);
	return conv_scan_is_done(line) || *line.next == '#';
}

/* Takes ":NUMBER" off the end, if something is left in front of it. */
static bool split_count(struct conv_scan *text, uint64_t *count)
{
	const char *colon = memrchr(text->next, ':', conv_scan_left(*text));
	if (!colon || colon == text->next ||
	    !conv_scan_is_decimal((struct conv_scan){ colon + 1, text->end }, count))
		return false;
	text->end = colon;
	return true;
}

bool conv_is_text_profile(struct conv_cursor head)
{
	for (struct conv_scan text = text_of(head); !conv_scan_is_done(text);) {
		struct conv_scan line = conv_lines_split(&text);
		if (says_nothing(line))
			continue;
		if (conv_is_blank(*line.next) || memchr(line.next, 0, conv_scan_left(line)))
			return false;
		line = conv_scan_trimmed(line);
		uint64_t total;
		uint64_t head_count;
		return split_count(&line, &head_count) && split_count(&line, &total);
	}
	return false;
}

static struct conv_error *expected(const struct reader *reader, const char *what)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: line %" PRIu64 ": expected %s; mend the line, or make the "
				 "profile again",
				 reader->file->name, reader->line_number, what);
}

static void note_name(struct reader *reader, struct conv_scan name)
{
	uint64_t hash;
	if (!conv_name_is_hash(name.next, conv_scan_left(name), &hash))
		reader->has_plain_name = true;
}

static const char *keep_name(struct reader *reader, struct conv_scan name)
{
	return conv_strings_intern(&reader->profile->names, name.next, conv_scan_left(name));
}

static struct conv_error *check_name(const struct reader *reader, struct conv_scan name)
{
	return conv_check_name_length(reader->file->name, conv_scan_left(name));
}

static struct conv_error *check_context(const struct reader *reader, const char *context)
{
	struct conv_context_frame frame;
	for (size_t count = 1; conv_context_next(&context, &frame); count++) {
		if (count > CONV_CONTEXT_FRAMES_MAX)
			return conv_profile_past_limit(reader->file->name, CONV_LIMIT_OF_FRAMES);
		CONV_TRY(conv_check_name_length(reader->file->name, frame.name_length));
	}
	return NULL;
}

static struct conv_error *read_function(struct reader *reader, struct conv_scan line)
{
	uint64_t total;
	uint64_t head_count;
	if (!split_count(&line, &head_count) || !split_count(&line, &total))
		return expected(reader, "NAME:TOTAL:HEAD");
	struct conv_profile *profile = reader->profile;
	bool is_context = *line.next == '[' && line.end[-1] == ']';
	if (profile->functions.count > 0 && is_context != profile->context_sensitive)
		return expected(reader, "a [context] for every function or for none");
	profile->context_sensitive = is_context;

	struct conv_profile_node *node =
		conv_load_node(profile, &profile->functions, keep_name(reader, line));
	reader->open.count = 0;
	if (!node || !conv_vector_push(&reader->open, node))
		return conv_error_no_memory();
	node->total = total;
	node->head_count = head_count;
	struct conv_context_frame leaf = conv_context_leaf(node->name);
	note_name(reader, (struct conv_scan){ leaf.name, leaf.name + leaf.name_length });
	return is_context ? check_context(reader, node->name) : check_name(reader, line);
}

static struct conv_error *read_metadata(struct reader *reader, struct conv_profile_node *node,
					struct conv_scan line)
{
	uint64_t value;
	if (conv_scan_literal(&line, "!CFGChecksum:") &&
	    conv_scan_is_decimal(conv_scan_trimmed(line), &value)) {
		node->checksum = value;
		reader->profile->probe_based = true;
	} else if (conv_scan_literal(&line, "!Attributes:") &&
		   conv_scan_is_decimal(conv_scan_trimmed(line), &value) && value <= UINT32_MAX) {
		node->attributes |= (uint32_t)value;
		if (value & CONV_SHOULD_BE_INLINED)
			reader->profile->pre_inlined = true;
	} else if (!conv_scan_literal(&line, "!Flat")) {
		return expected(reader, "!CFGChecksum: NUMBER, !Attributes: NUMBER or !Flat");
	}
	return NULL;
}

/* A target ends with the first word that ends in ":NUMBER". */
static struct conv_error *read_targets(struct reader *reader, struct conv_profile_node *node,
				       struct conv_scan line)
{
	for (conv_scan_blanks(&line); !conv_scan_is_done(line); conv_scan_blanks(&line)) {
		const char *start = line.next;
		struct conv_scan word = conv_scan_word(&line);
		uint64_t count;
		while (!split_count(&word, &count)) {
			if (conv_scan_is_done(line))
				return expected(reader, "TARGET:COUNT");
			conv_scan_blanks(&line);
			word = conv_scan_word(&line);
		}
		struct conv_scan name = { start, word.end };
		CONV_TRY(check_name(reader, name));
		if (!conv_load_target(node, keep_name(reader, name), count))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *read_inlinee(struct reader *reader, struct conv_profile_node *caller,
				       struct conv_location call_site, struct conv_scan line)
{
	uint64_t total;
	if (!split_count(&line, &total))
		return expected(reader, "a count or CALLEE:TOTAL");
	if (reader->open.count > CONV_INLINE_DEPTH_MAX)
		return conv_profile_past_limit(reader->file->name, CONV_LIMIT_OF_INLINING);
	CONV_TRY(check_name(reader, line));
	note_name(reader, line);
	struct conv_profile_node *node =
		conv_load_node(reader->profile, &caller->inlinees, keep_name(reader, line));
	if (!node || !conv_vector_push(&reader->open, node))
		return conv_error_no_memory();
	node->call_site = call_site;
	node->total = total;
	return NULL;
}

static bool scan_location(struct conv_scan *line, struct conv_location *location)
{
	uint64_t offset;
	uint64_t discriminator = 0;
	if (!conv_scan_decimal(line, &offset) || offset > UINT16_MAX)
		return false;
	if (conv_scan_literal(line, ".") &&
	    (!conv_scan_decimal(line, &discriminator) || discriminator > UINT32_MAX))
		return false;
	*location = (struct conv_location){ (uint32_t)offset, (uint32_t)discriminator };
	return conv_scan_literal(line, ":");
}

/* LLVM's reader takes less freedom with blanks than this one. */
static void note_loose_line(struct reader *reader)
{
	if (reader->first_loose_line == 0)
		reader->first_loose_line = reader->line_number;
}

static struct conv_error *read_line(struct reader *reader, struct conv_scan line)
{
	if (memchr(line.next, 0, conv_scan_left(line)))
		return expected(reader, "text without NUL bytes");
	size_t depth = 0;
	while (conv_scan_literal(&line, " "))
		depth++;
	if (conv_scan_starts_with(line, "\t"))
		return expected(reader, "an indent of spaces, not tabs");
	if (conv_is_blank(line.end[-1]) && *line.next != '!')
		note_loose_line(reader);
	line = conv_scan_trimmed(line);
	if (depth == 0)
		return read_function(reader, line);

	/* Like LLVM, take an indent that is too deep for the deepest one possible. */
	reader->open.count = CONV_MIN(reader->open.count, depth);
	if (reader->open.count == 0)
		return expected(reader, "NAME:TOTAL:HEAD");
	struct conv_profile_node *node = *conv_vector_last(&reader->open);
	if (*line.next == '!')
		return read_metadata(reader, node, line);

	struct conv_location location;
	if (!scan_location(&line, &location))
		return expected(reader,
				"OFFSET: or OFFSET.DISCRIMINATOR:, with an offset below 65536");
	if (!conv_scan_literal(&line, " ") || conv_scan_starts_with(line, " ") ||
	    memchr(line.next, '\t', conv_scan_left(line)))
		note_loose_line(reader);
	conv_scan_blanks(&line);
	if (conv_scan_starts_with(line, "vtables "))
		return NULL;
	struct conv_scan targets = line;
	uint64_t count;
	if (!conv_scan_is_decimal(conv_scan_word(&targets), &count))
		return read_inlinee(reader, node, location, line);
	if (!conv_load_line(node, location, count))
		return conv_error_no_memory();
	return read_targets(reader, node, targets);
}

static void reader_deinit(struct reader *reader)
{
	conv_vector_deinit(&reader->open);
}

struct conv_error *conv_read_text_profile(const struct conv_profile_file *file,
					  struct conv_profile *profile)
{
	CONV_CLEANUP(reader_deinit) struct reader reader = { .file = file, .profile = profile };
	for (struct conv_scan text = text_of(file->bytes); !conv_scan_is_done(text);) {
		struct conv_scan line = conv_lines_split(&text);
		reader.line_number++;
		if (!says_nothing(line))
			CONV_TRY(read_line(&reader, line));
	}
	if (conv_scan_starts_with(text_of(file->bytes), "\xef\xbb\xbf"))
		conv_warn(file->log, CONV_UNSUPPORTED,
			  "%s: clang takes its byte order mark for part of the first line; save it "
			  "without one",
			  file->name);
	if (reader.first_loose_line > 0)
		conv_warn(file->log, CONV_UNSUPPORTED,
			  "%s: line %" PRIu64
			  ": clang refuses or misreads its blanks; put one space "
			  "after OFFSET: and between words, and none at the end of a line",
			  file->name, reader.first_loose_line);
	profile->format_read = "text";
	profile->hashed_names = !reader.has_plain_name;
	return conv_load_finish(profile);
}
