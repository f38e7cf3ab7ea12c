#include "count/text/blocks.h"

#include <inttypes.h>

#include "input/lines.h"

enum line_kind {
	LINE_RANGE = CONV_TEXT_RANGE,
	LINE_ADDRESS = CONV_TEXT_ADDRESS,
	LINE_BRANCH = CONV_TEXT_BRANCH,
	LINE_NUMBER,
	LINE_CONTEXT,
	LINE_COMMENT,
	LINE_OTHER,
	LINE_END,
};

enum {
	PATH_LENGTH_MAX = 4096
};

struct line {
	enum line_kind kind;
	uint64_t first;
	uint64_t second;
	uint64_t count;
};

struct reader {
	struct conv_lines lines;
	struct line next;
	struct conv_text_blocks *blocks;
};

void conv_text_blocks_deinit(struct conv_text_blocks *blocks)
{
	conv_vector_for_each(block, &blocks->all)
		conv_vector_deinit(&block->entries);
	conv_vector_deinit(&blocks->all);
	conv_strings_deinit(&blocks->paths);
}

/* AutoFDO reads with scanf, which takes the prefix too. */
static bool read_address(struct conv_scan *text, uint64_t *address)
{
	if (!conv_scan_literal(text, "0x"))
		conv_scan_literal(text, "0X");
	return conv_scan_hex(text, address);
}

static enum line_kind parse_entry(struct conv_scan text, struct line *line)
{
	enum line_kind kind = LINE_ADDRESS;
	if (!read_address(&text, &line->first))
		return LINE_OTHER;
	line->second = line->first;
	if (conv_scan_literal(&text, "-")) {
		kind = conv_scan_literal(&text, ">") ? LINE_BRANCH : LINE_RANGE;
		if (!read_address(&text, &line->second))
			return LINE_OTHER;
	}
	bool has_count = conv_scan_literal(&text, ":") && conv_scan_decimal(&text, &line->count);
	return has_count && conv_scan_is_done(text) ? kind : LINE_OTHER;
}

static struct line parse_line(struct conv_scan text)
{
	struct line line = { 0 };
	text = conv_scan_trimmed(text);
	if (conv_scan_is_decimal(text, &line.count))
		line.kind = LINE_NUMBER;
	else if (conv_scan_starts_with(text, "[") && conv_scan_ends_with(text, "]"))
		line.kind = LINE_CONTEXT;
	else if (conv_scan_starts_with(text, "//") || conv_scan_starts_with(text, "#"))
		line.kind = LINE_COMMENT;
	else
		line.kind = parse_entry(text, &line);
	return line;
}

/* Script text may start with a number too, but never goes on with an entry. */
bool conv_text_counts_recognises(struct conv_cursor head)
{
	struct conv_scan text = { (const char *)head.next, (const char *)head.next + head.left };
	size_t numbers = 0;
	while (text.next < text.end) {
		struct conv_scan line = conv_lines_split(&text);
		if (conv_scan_is_done(conv_scan_trimmed(line)))
			continue;
		enum line_kind kind = parse_line(line).kind;
		if (kind == LINE_NUMBER)
			numbers++;
		else if (kind != LINE_CONTEXT && kind != LINE_COMMENT)
			return numbers > 0 && kind != LINE_OTHER;
	}
	return numbers > 1;
}

static struct conv_error *advance(struct reader *reader)
{
	struct conv_lines *lines = &reader->lines;
	do {
		CONV_TRY(conv_lines_next(lines));
	} while (!lines->is_past_end && conv_scan_is_done(conv_scan_trimmed(lines->text)));
	reader->next =
		lines->is_past_end ? (struct line){ .kind = LINE_END } : parse_line(lines->text);
	return NULL;
}

static struct conv_error *skip_comments(struct reader *reader)
{
	while (reader->next.kind == LINE_COMMENT)
		CONV_TRY(advance(reader));
	return NULL;
}

static struct conv_error *expect(const struct reader *reader, enum line_kind kind)
{
	static const char *const descriptions[] = {
		[LINE_RANGE] = "a range, START-END:COUNT",
		[LINE_ADDRESS] = "an address, ADDRESS:COUNT",
		[LINE_BRANCH] = "a branch, FROM->TO:COUNT",
		[LINE_NUMBER] = "the number of lines in a block",
		[LINE_END] = "the end of the file",
	};
	if (reader->next.kind == kind)
		return NULL;
	const char *name = reader->lines.stream->name;
	uint64_t number = reader->lines.number;
	if (reader->next.kind == LINE_CONTEXT)
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: line %" PRIu64
					 ": holds a calling context, which is not read; "
					 "write it with llvm-profgen's --ignore-stack-samples",
					 name, number);
	if (reader->next.kind == LINE_END)
		return conv_error_create(
			CONV_TRUNCATED,
			"%s: truncated: expected %s, at its end; copy or write it again", name,
			descriptions[kind]);
	return conv_error_create(CONV_DAMAGED,
				 "%s: line %" PRIu64
				 ": expected %s; correct the line or its block's number of lines",
				 name, number, descriptions[kind]);
}

static struct conv_error *read_size(struct reader *reader, uint64_t *size)
{
	CONV_TRY(skip_comments(reader));
	*size = reader->next.count;
	CONV_TRY(expect(reader, LINE_NUMBER));
	return advance(reader);
}

static struct conv_error *read_entries(struct reader *reader, enum conv_text_entry_kind kind,
				       uint64_t size, struct conv_text_block *block)
{
	for (uint64_t i = 0; i < size; i++) {
		CONV_TRY(skip_comments(reader));
		CONV_TRY(expect(reader, (enum line_kind)kind));
		const struct line *line = &reader->next;
		struct conv_text_entry entry = { kind, line->first, line->second, line->count };
		if (entry.count > 0 && !conv_vector_push(&block->entries, entry))
			return conv_error_no_memory();
		CONV_TRY(advance(reader));
	}
	return NULL;
}

static struct conv_error *read_lists(struct reader *reader, struct conv_text_block *block)
{
	uint64_t size;
	CONV_TRY(read_size(reader, &size));
	CONV_TRY(read_entries(reader, CONV_TEXT_RANGE, size, block));
	CONV_TRY(read_size(reader, &size));
	CONV_TRY(skip_comments(reader));
	block->is_autofdo = reader->blocks->all.count > 1 ||
			    reader->next.kind == (size > 0 ? LINE_ADDRESS : LINE_NUMBER);
	if (block->is_autofdo) {
		CONV_TRY(read_entries(reader, CONV_TEXT_ADDRESS, size, block));
		CONV_TRY(read_size(reader, &size));
	}
	return read_entries(reader, CONV_TEXT_BRANCH, size, block);
}

static struct conv_error *keep_path(struct reader *reader, struct conv_scan path,
				    struct conv_text_block *block)
{
	size_t length = strnlen(path.next, conv_scan_left(path));
	if (length > PATH_LENGTH_MAX)
		return conv_error_create(CONV_LIMIT,
					 "%s: line %" PRIu64 ": the path is longer than %d bytes; "
					 "copy or write it again",
					 reader->lines.stream->name, reader->lines.number,
					 PATH_LENGTH_MAX);
	block->path = conv_strings_intern(&reader->blocks->paths, path.next, length);
	return block->path ? NULL : conv_error_no_memory();
}

/* simpleperf pads an id with zeros to 20 bytes, and writes only zeros for none. */
static struct conv_error *read_build_id(const struct reader *reader, struct conv_scan text,
					struct conv_text_block *block)
{
	conv_scan_blanks(&text);
	conv_scan_literal(&text, "0x");
	if (conv_scan_build_id(&text, &block->build_id) && conv_scan_is_done(text))
		return NULL;
	return conv_error_create(CONV_DAMAGED,
				 "%s: line %" PRIu64 ": expected a build id, as pairs of hex "
				 "digits; copy or write it again",
				 reader->lines.stream->name, reader->lines.number);
}

/* Before simpleperf wrote build ids, only its shape told the path from a remark. */
static bool is_path(struct conv_scan text)
{
	return conv_scan_starts_with(text, "/") ||
	       (conv_scan_starts_with(text, "[") && conv_scan_ends_with(text, "]"));
}

/* AutoFDO may end a block with a remark in any form. */
static struct conv_error *read_remarks(struct reader *reader, struct conv_text_block *block)
{
	bool has_id = false;
	bool follows_id = false;
	while (reader->next.kind > LINE_NUMBER && reader->next.kind != LINE_END) {
		struct conv_scan text = conv_scan_trimmed(reader->lines.text);
		bool is_comment = conv_scan_literal(&text, "//");
		conv_scan_blanks(&text);
		bool is_id = is_comment && !has_id && conv_scan_literal(&text, "build_id:");
		if (is_id)
			CONV_TRY(read_build_id(reader, text, block));
		else if (is_comment && !block->path && (follows_id || is_path(text)))
			CONV_TRY(keep_path(reader, text, block));
		has_id |= is_id;
		follows_id = is_id;
		CONV_TRY(advance(reader));
	}
	if (block->path || block->build_id.size == 0)
		return NULL;
	struct conv_build_id_text id = conv_build_id_format(&block->build_id);
	return keep_path(reader, (struct conv_scan){ id.hex, id.hex + strlen(id.hex) }, block);
}

static struct conv_error *check_names(const char *name, const struct conv_text_blocks *blocks)
{
	conv_vector_for_each(block, &blocks->all) {
		if (!block->path && blocks->all.count > 1)
			return conv_error_create(
				CONV_AMBIGUOUS,
				"%s: line %" PRIu64
				": of its %zu blocks, this one does not say which "
				"binary it is of; end it with `// PATH`, or give it as a file of its own",
				name, block->line_number, blocks->all.count);
	}
	return NULL;
}

struct conv_error *conv_text_blocks_read(struct conv_stream *stream,
					 struct conv_text_blocks *blocks)
{
	struct reader reader = { .lines.stream = stream, .blocks = blocks };
	CONV_TRY(advance(&reader));
	CONV_TRY(skip_comments(&reader));
	do {
		struct conv_text_block empty = { .line_number = reader.lines.number };
		if (!conv_vector_push(&blocks->all, empty))
			return conv_error_no_memory();
		struct conv_text_block *block = conv_vector_last(&blocks->all);
		CONV_TRY(read_lists(&reader, block));
		if (!block->is_autofdo) {
			CONV_TRY(skip_comments(&reader));
			break;
		}
		CONV_TRY(read_remarks(&reader, block));
	} while (reader.next.kind == LINE_NUMBER);
	CONV_TRY(expect(&reader, LINE_END));
	return check_names(stream->name, blocks);
}
