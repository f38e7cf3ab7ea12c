/*
 * BOLT's pre-aggregated text. It holds every branch that was counted in the binary, also those of
 * the PLT, and the ranges that do not fit, since BOLT judges them by its own view of the code.
 */
#include <inttypes.h>
#include <stdio.h>

#include "binary/image/debug_sections.h"
#include "binary/image/sections.h"
#include "layout/functions.h"
#include "output/format.h"

enum {
	/* It added the lines T, R, E and S. */
	RELEASE_WITH_TRACES = 21
};

struct writer {
	struct conv_binary_flow *binary;
	struct conv_buffer *text;
	size_t line_count;
	bool takes_traces;
	bool may_take_traces; /* one of the readers does, or none is known */
	struct conv_linked_functions functions;
	/* What the triples have accounted for. Counts of older files, and of text, have none. */
	struct conv_table written_branches;
	struct conv_table written_ranges;
	/* How often other branches came to an offset from outside its function. */
	struct conv_table arrivals;
};

static void writer_deinit(struct writer *writer)
{
	conv_linked_functions_deinit(&writer->functions);
	conv_table_deinit(&writer->written_branches);
	conv_table_deinit(&writer->written_ranges);
	conv_table_deinit(&writer->arrivals);
}

/* 0 stands for any place outside the binary, as it does in BOLT. */
static uint64_t place(const struct writer *writer, uint32_t offset)
{
	uint64_t link_addr;
	return offset != CONV_OFFSET_EXTERNAL &&
			       conv_code_map_link_addr(&writer->binary->code, offset, &link_addr)
		       ? link_addr
		       : 0;
}

static void begin_line(struct writer *writer, const char *kind, const uint64_t *link_addrs,
		       size_t addr_count, uint64_t count)
{
	writer->line_count++;
	conv_buffer_append_text(writer->text, kind);
	for (size_t i = 0; i < addr_count; i++) {
		conv_buffer_append_text(writer->text, link_addrs[i] ? " " : " X:");
		conv_buffer_append_hex(writer->text, link_addrs[i]);
	}
	conv_buffer_append_text(writer->text, " ");
	conv_buffer_append_decimal(writer->text, CONV_MIN(count, (uint64_t)INT64_MAX));
}

static void write_line(struct writer *writer, const char *kind, const uint64_t *link_addrs,
		       size_t addr_count, uint64_t count)
{
	if (count == 0)
		return;
	begin_line(writer, kind, link_addrs, addr_count, count);
	conv_buffer_append_text(writer->text, "\n");
}

static void write_branch(struct writer *writer, const uint64_t *ends, uint64_t count,
			 uint64_t mispredictions)
{
	if ((count == 0 && mispredictions == 0) || (ends[0] == 0 && ends[1] == 0))
		return;
	begin_line(writer, "B", ends, 2, count);
	conv_buffer_append_text(writer->text, " ");
	conv_buffer_append_decimal(writer->text, CONV_MIN(mispredictions, (uint64_t)INT64_MAX));
	conv_buffer_append_text(writer->text, "\n");
}

/* A branch's source is the start of an instruction, so its function need not be decoded. */
static bool is_return(const struct writer *writer, uint64_t link_addr)
{
	const struct conv_image *image = writer->binary->image;
	const struct conv_code_section *section = conv_image_section_at(image, link_addr);
	if (link_addr == 0 || !section || section->holds_stubs)
		return false;
	uint64_t offset = link_addr - section->link_addr;
	struct conv_insn insn = conv_insn_decode(conv_image_machine(image), section->bytes + offset,
						 section->size - offset);
	return insn.kind == CONV_INSN_RETURN;
}

/* BOLT takes such an arrival after a call for its return, and so sees the call fall through. */
static bool comes_from_outside(const struct writer *writer, const uint64_t *ends)
{
	const struct conv_linked_function *to =
		conv_linked_function_at(&writer->functions, ends[1]);
	if (to)
		return ends[0] < to->start || ends[0] >= to->end;
	return ends[0] == 0 || is_return(writer, ends[0]);
}

/* A range in the PLT holds no edge, and BOLT 19 takes it for a sign of another binary. */
static bool is_in_stubs(const struct writer *writer, uint64_t link_addr)
{
	const struct conv_code_section *section =
		conv_image_section_at(writer->binary->image, link_addr);
	return section && section->holds_stubs;
}

/*
 * Older releases overlook a return to where a cold part jumps back too, and newer ones do unless it
 * is in a trace. A range that begins within the call shows it to all.
 */
static void write_range(struct writer *writer, const uint64_t *trace, uint64_t count, bool returns,
			bool is_from_outside)
{
	if (!writer->takes_traces && is_in_stubs(writer, trace[1]))
		return;
	if (writer->takes_traces)
		write_line(writer, returns ? "R" : "T", trace, 3, count);
	else if (returns && is_from_outside && writer->may_take_traces)
		write_line(writer, "F", (uint64_t[]){ trace[1] - 1, trace[2] }, 2, count);
	else
		write_line(writer, is_from_outside ? "f" : "F", trace + 1, 2, count);
}

/* The triples share their source and target. */
static void write_triples_of_branch(struct writer *writer, const struct conv_triple *triples,
				    size_t count)
{
	uint64_t trace[] = { place(writer, triples->source), place(writer, triples->target), 0 };
	bool returns = is_return(writer, trace[0]);
	bool is_from_outside = !writer->takes_traces && comes_from_outside(writer, trace);
	uint64_t without_trace = 0;
	for (size_t i = 0; i < count; i++) {
		trace[2] = trace[1] ? place(writer, triples[i].next) : 0;
		bool has_range = trace[2] >= trace[1] && trace[2] != 0;
		if (has_range)
			write_range(writer, trace, triples[i].count, returns, is_from_outside);
		if (!has_range || !writer->takes_traces)
			conv_accumulate(&without_trace, triples[i].count);
	}
	/* A trace has no field for mispredictions, so they go with this line, even if it counts 0.
	 */
	uint64_t pair = conv_offset_pair(triples->source, triples->target);
	write_branch(writer, trace, without_trace,
		     conv_table_get(&writer->binary->counts->mispredictions, pair));
}

static struct conv_error *write_triples(struct writer *writer)
{
	CONV_AUTO_VECTOR struct conv_triple_list sorted = { 0 };
	if (!conv_triples_sorted(&writer->binary->counts->triples, &sorted))
		return conv_error_no_memory();
	for (size_t first = 0, end = 0; first < sorted.count; first = end) {
		const struct conv_triple *triple = &sorted.items[first];
		while (end < sorted.count && sorted.items[end].source == triple->source &&
		       sorted.items[end].target == triple->target)
			end++;
		if (!conv_triple_is_hit(triple))
			write_triples_of_branch(writer, triple, end - first);
	}
	return NULL;
}

static bool triples_hold_all(const struct conv_counts *counts)
{
	uint64_t branches = 0;
	uint64_t ranges = 0;
	conv_vector_for_each(triple, &counts->triples.all) {
		if (triple->target != CONV_OFFSET_EXTERNAL)
			conv_accumulate(&branches, triple->count);
		if (triple->target <= triple->next && triple->next != CONV_OFFSET_EXTERNAL)
			conv_accumulate(&ranges, triple->count);
	}
	return branches == conv_table_total(&counts->branches) &&
	       ranges == conv_table_total(&counts->ranges);
}

static uint64_t unwritten(const struct conv_table *written, struct conv_table_entry counted)
{
	return counted.value - CONV_MIN(conv_table_get(written, counted.key), counted.value);
}

/* Which ranges followed the arrivals from outside is not known, and does not matter to BOLT. */
static struct conv_error *write_pairs(struct writer *writer)
{
	const struct conv_counts *counts = writer->binary->counts;
	CONV_AUTO_VECTOR struct conv_table_entries branches = { 0 };
	CONV_AUTO_VECTOR struct conv_table_entries ranges = { 0 };
	bool fits = conv_table_sorted(&counts->branches, &branches) &&
		    conv_table_sorted(&counts->ranges, &ranges);
	conv_vector_for_each(triple, &counts->triples.all)
		fits = fits &&
		       conv_table_add(&writer->written_branches,
				      conv_offset_pair(triple->source, triple->target),
				      triple->count) &&
		       conv_table_add(&writer->written_ranges,
				      conv_offset_pair(triple->target, triple->next),
				      triple->count);
	conv_vector_for_each(branch, &branches) {
		uint32_t target = conv_pair_second(branch->key);
		uint64_t ends[] = { place(writer, conv_pair_first(branch->key)),
				    place(writer, target) };
		uint64_t count = unwritten(&writer->written_branches, *branch);
		bool is_arrival = comes_from_outside(writer, ends);
		write_branch(writer, ends, count, 0);
		fits = fits && (!is_arrival || count == 0 ||
				conv_table_add(&writer->arrivals, target, count));
	}
	uint64_t arrivals = 0;
	conv_vector_for_each(range, &ranges) {
		uint32_t first = conv_pair_first(range->key);
		if (range == ranges.items || first != conv_pair_first(range[-1].key))
			arrivals = conv_table_get(&writer->arrivals, first);
		uint64_t ends[] = { place(writer, first),
				    place(writer, conv_pair_second(range->key)) };
		if (ends[0] == 0 || ends[1] == 0 || is_in_stubs(writer, ends[0]))
			continue;
		uint64_t count = unwritten(&writer->written_ranges, *range);
		uint64_t arrived = CONV_MIN(arrivals, count);
		arrivals -= arrived;
		write_line(writer, "f", ends, 2, arrived);
		write_line(writer, "F", ends, 2, count - arrived);
	}
	return fits ? NULL : conv_error_no_memory();
}

static struct conv_error *write_samples(struct writer *writer)
{
	/* BOLT divides a block's samples by its length if the event is cycles or instructions. */
	conv_vector_for_each(event, &writer->binary->summary->events) {
		if (conv_is_one_word(*event))
			conv_buffer_format(writer->text, "E %s\n", *event);
	}
	CONV_AUTO_VECTOR struct conv_table_entries hits = { 0 };
	if (!conv_table_sorted(&writer->binary->counts->hits, &hits))
		return conv_error_no_memory();
	conv_vector_for_each(hit, &hits) {
		uint64_t link_addr = place(writer, (uint32_t)hit->key);
		if (link_addr != 0)
			write_line(writer, "S", &link_addr, 1, hit->value);
	}
	return NULL;
}

/* Older releases take no addresses in this text. */
static struct conv_error *write_estimate(struct writer *writer)
{
	CONV_CLEANUP(conv_flow_deinit) struct conv_flow flow = { 0 };
	CONV_CLEANUP(conv_flow_deinit) struct conv_flow edges = { 0 };
	CONV_TRY(conv_binary_flow_estimate(writer->binary, &flow, &edges));
	conv_vector_for_each(call, &flow.branches)
		write_branch(writer,
			     (uint64_t[]){ call->external ? 0 : call->source, call->target },
			     call->count, 0);
	conv_vector_for_each(jump, &edges.branches)
		write_branch(writer, (uint64_t[]){ jump->source, jump->target }, jump->count, 0);
	conv_vector_for_each(run, &edges.runs)
		write_line(writer, "F", (uint64_t[]){ run->start, run->end - 1 }, 2, run->count);
	return NULL;
}

static struct conv_error *check_binary(const struct conv_image *image, const struct conv_log *log)
{
	const char *path = conv_image_path(image);
	enum conv_image_kind kind = conv_image_kind(image);
	if (kind == CONV_IMAGE_WINDOWS || kind == CONV_IMAGE_KERNEL_MODULE)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: BOLT rewrites neither Windows binaries nor kernel modules; order its %s instead",
			path, kind == CONV_IMAGE_WINDOWS ? "functions" : "blocks with Propeller");
	if (conv_image_has_section(image, ".note.bolt_info"))
		return conv_image_has_section(image, ".note.bolt_bat")
			       ? NULL
			       : conv_error_create(
					 CONV_UNSUPPORTED,
					 "%s: was rewritten by BOLT, and has no table that leads back to the "
					 "original; rewrite it with `llvm-bolt --enable-bat`, and record again",
					 path);
	/* BOLT rewrites a kernel in place. */
	if (kind == CONV_IMAGE_PROGRAM && !conv_image_has_section(image, ".rela.text") &&
	    !conv_image_has_section(image, ".crel.text"))
		conv_warn(
			log, CONV_THIN_DEBUG_INFO,
			"%s: has no relocations, so BOLT cannot move its functions and gains less; link "
			"it with -Wl,--emit-relocs, do not strip it, and record again",
			path);
	return NULL;
}

static unsigned release_after(const char *label, struct conv_cursor text)
{
	const uint8_t *found =
		text.left ? memmem(text.next, text.left, label, strlen(label)) : NULL;
	if (!found)
		return 0;
	text = conv_cursor_at(text, (size_t)(found - text.next) + strlen(label));
	unsigned tens = conv_cursor_u8(&text) - (unsigned)'0';
	unsigned ones = conv_cursor_u8(&text) - (unsigned)'0';
	return tens < 10 && ones < 10 ? 10 * tens + ones : 0;
}

/*
 * A rewritten binary goes back to the BOLT that made it, since its table changes between releases.
 * It holds that command line, where Debian's names for the tool and its folder give the release
 * away.
 */
static unsigned release_that_rewrote(const struct conv_image *image)
{
	static const char label[] = "command line: ";
	struct conv_cursor note = conv_image_plain_section(image, ".note.bolt_info");
	const uint8_t *found =
		note.left ? memmem(note.next, note.left, label, strlen(label)) : NULL;
	if (!found)
		return 0;
	note = conv_cursor_at(note, (size_t)(found - note.next) + strlen(label));
	const uint8_t *space = note.left ? memchr(note.next, ' ', note.left) : NULL;
	struct conv_cursor tool =
		conv_cursor_over(note.next, space ? (size_t)(space - note.next) : 0);
	unsigned release = release_after("llvm-bolt-", tool);
	return release != 0 ? release : release_after("/lib/llvm-", tool);
}

struct conv_error *conv_write_bolt(struct conv_binary_flow *binary,
				   const struct conv_format_options *options,
				   struct conv_format_file *files)
{
	const struct conv_log *log = binary->options->select.log;
	CONV_TRY(check_binary(binary->image, log));
	unsigned oldest = options->oldest_bolt;
	unsigned newest = options->newest_bolt;
	unsigned rewriter = release_that_rewrote(binary->image);
	if (rewriter != 0 && (oldest != newest || newest == 0))
		oldest = newest = rewriter;

	CONV_CLEANUP(writer_deinit) struct writer writer = {
		.binary = binary,
		.text = &files->bytes,
		.takes_traces = oldest >= RELEASE_WITH_TRACES,
		.may_take_traces = newest == 0 || newest >= RELEASE_WITH_TRACES,
	};
	CONV_TRY(conv_linked_functions_read(&writer.functions, binary->image));
	const char *reader = "any BOLT";
	if (binary->summary->evidence == CONV_FROM_BRANCHES) {
		CONV_TRY(write_triples(&writer));
		if (writer.takes_traces && writer.line_count > 0)
			reader = "BOLT 21 and later";
		if (!triples_hold_all(binary->counts))
			CONV_TRY(write_pairs(&writer));
	} else if (writer.may_take_traces) {
		reader = "BOLT 22 with --pa --ba";
		CONV_TRY(write_samples(&writer));
	} else {
		CONV_TRY(write_estimate(&writer));
	}
	if (writer.line_count == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: none of its samples lies in a function that has a symbol; "
			"give the binary as it was before `strip`",
			conv_image_path(binary->image));
	(void)snprintf(files->contents, sizeof(files->contents), "lines:     %zu, for %s,",
		       writer.line_count, reader);
	return conv_buffer_status(writer.text);
}
