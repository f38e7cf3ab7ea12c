/* The report for a terminal. */
#include <inttypes.h>

#include "base/text.h"
#include "report/views.h"

enum {
	TAB_WIDTH = 8,
	PLACE_WIDTH = 24,
};

struct writer {
	struct conv_findings *findings;
	const struct conv_hotspots *hotspots;
	struct conv_buffer *text;
	struct conv_buffer line; /* as the input has it, until it ends */
};

static void writer_deinit(struct writer *writer)
{
	conv_buffer_deinit(&writer->line);
}

#define put(writer, ...) conv_buffer_format(&(writer)->line, __VA_ARGS__)

static void end_line(struct writer *writer)
{
	struct conv_buffer *line = &writer->line;
	while (line->bytes.count > 0 && *conv_vector_last(&line->bytes) == ' ')
		line->bytes.count--;
	conv_buffer_append_printable(writer->text, conv_buffer_text(line));
	conv_buffer_append_text(writer->text, "\n");
	line->bytes.count = 0;
}

#define put_line(writer, ...) (put(writer, __VA_ARGS__), end_line(writer))

static void begin_section(struct writer *writer)
{
	if (writer->text->bytes.count > 0)
		end_line(writer);
}

static void put_rest(struct writer *writer, size_t count)
{
	size_t shown = conv_rows_shown(writer->findings, count);
	if (shown < count)
		put_line(writer, "  and %zu more (--top 0 lists them)", count - shown);
}

/* The table's columns must not move the tab stops. */
static void put_source(struct writer *writer, const char *source)
{
	for (size_t column = 0; *source; source++) {
		size_t width = *source == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
		conv_buffer_append(&writer->line, *source == '\t' ? "        " : source, width);
		column += width;
	}
}

static void put_place(struct writer *writer, const char *file, uint32_t line)
{
	size_t start = writer->line.bytes.count;
	put(writer, "%s", conv_file_name(file));
	if (line > 0)
		put(writer, ":%" PRIu32, line);
	size_t width = writer->line.bytes.count - start;
	put(writer, "%*s  ", (int)(PLACE_WIDTH - CONV_MIN(width, (size_t)PLACE_WIDTH)), "");
}

/* Ends a row with the function's place, if the binary is there to say, and its name. */
static void put_function(struct writer *writer, const struct conv_hot_function *function)
{
	if (writer->findings->image)
		put_place(writer, function->file ? function->file : "?", function->line);
	put_line(writer, "%s", function->short_name);
}

/* Ends a row with the source text, or with the function's name for want of it. */
static struct conv_error *put_source_line(struct writer *writer, const char *file, uint32_t line,
					  const char *function)
{
	const char *source;
	CONV_TRY(conv_source_text(&writer->findings->sources, file, line, &source));
	put_place(writer, file, line);
	put_source(writer, source ? source + strspn(source, " \t") : function);
	end_line(writer);
	return NULL;
}

static struct conv_error *put_hot_line(struct writer *writer, const struct conv_hot_line *line)
{
	const struct conv_hot_function *function = line->function;
	if (line->line > 0)
		return put_source_line(writer, function->file, line->line, function->short_name);
	put_line(writer, "%s %s%" PRIu32, function->short_name,
		 writer->hotspots->has_probes ? "probe " : "+", line->offset);
	return NULL;
}

static void write_functions(struct writer *writer)
{
	const struct conv_hotspots *hotspots = writer->hotspots;
	put_line(writer, "Hot functions of %s (weight %" PRIu64 ")", writer->findings->subject.name,
		 hotspots->total);
	put_line(writer, "  %6s %6s %12s", "total", "self", "entries");
	for (size_t i = 0; i < conv_rows_shown(writer->findings, hotspots->top_level_count); i++) {
		const struct conv_hot_function *function = hotspots->functions.items[i];
		put(writer, "  %5.1f%% %5.1f%% %12" PRIu64 "  ",
		    conv_percent(function->total, hotspots->total),
		    conv_percent(function->self, hotspots->total), function->entries);
		put_function(writer, function);
	}
	put_rest(writer, hotspots->top_level_count);
}

static struct conv_error *write_lines(struct writer *writer)
{
	const struct conv_hotspots *hotspots = writer->hotspots;
	begin_section(writer);
	put_line(writer, "Hot %s", hotspots->has_probes ? "probes" : "lines");
	put_line(writer, "  %6s %12s", "share", "count");
	for (size_t i = 0; i < conv_rows_shown(writer->findings, hotspots->lines.count); i++) {
		const struct conv_hot_line *line = &hotspots->lines.items[i];
		put(writer, "  %5.1f%% %12" PRIu64 "  ",
		    conv_percent(line->count, hotspots->line_total), line->count);
		CONV_TRY(put_hot_line(writer, line));
	}
	put_rest(writer, hotspots->lines.count);
	return NULL;
}

static void write_listing_row(struct writer *writer, const struct conv_listing_row *row)
{
	const struct conv_hot_line *place = &row->place;
	if (place->has_count)
		put(writer, "  %12" PRIu64, place->count);
	else
		put(writer, "  %12s", "");
	if (place->inlined > 0)
		put(writer, " %6.1f%%", conv_percent(place->inlined, writer->hotspots->total));
	else
		put(writer, " %7s", "");
	if (place->line > 0 || writer->hotspots->has_probes)
		put(writer, " %6" PRIu32 "  ", place->line > 0 ? place->line : place->offset);
	else
		put(writer, " %+6" PRId64, (int64_t)place->offset);
	put_source(writer, row->text ? row->text : "");
	end_line(writer);
}

static struct conv_error *write_listing(struct writer *writer,
					const struct conv_hot_function *function)
{
	CONV_AUTO_VECTOR struct conv_listing listing = { 0 };
	CONV_TRY(conv_list_function(&listing, function, &writer->findings->sources,
				    LISTING_CONTEXT));
	begin_section(writer);
	put(writer, "%s: %.1f%% self", function->name,
	    conv_percent(function->self, writer->hotspots->total));
	if (function->file)
		put(writer, ", in %s", function->file);
	end_line(writer);
	put_line(writer, "  %12s %7s %6s", "count", "inlined",
		 writer->hotspots->has_probes ? "probe" : "line");
	conv_vector_for_each(row, &listing) {
		if (row->text && row > listing.items && row->place.line > row[-1].place.line + 1)
			put_line(writer, "  %27s", "...");
		write_listing_row(writer, row);
	}
	return NULL;
}

static void begin_changes(struct writer *writer, const char *things, double overlap)
{
	begin_section(writer);
	put_line(writer, "%s from %s to %s (%.1f%% overlap)", things, writer->findings->old.name,
		 writer->findings->subject.name, overlap);
	put_line(writer, "  %7s %7s %7s", "change", "old", "new");
}

static void put_change(struct writer *writer, const struct conv_difference_row *row)
{
	put(writer, "  %+7.2f %6.2f%% %6.2f%%  ", conv_difference_change(row),
	    row->percents[CONV_OLD], row->percents[CONV_NEW]);
}

static void end_changes(struct writer *writer, size_t count)
{
	if (count == 0)
		put_line(writer, "  no share changed");
	put_rest(writer, count);
}

static struct conv_error *write_difference(struct writer *writer)
{
	const struct conv_difference *difference = &writer->findings->difference;
	begin_changes(writer, "Functions", difference->function_overlap);
	for (size_t i = 0; i < conv_rows_shown(writer->findings, difference->functions.count);
	     i++) {
		put_change(writer, &difference->functions.items[i]);
		put_function(writer, difference->functions.items[i].place.function);
	}
	end_changes(writer, difference->functions.count);

	begin_changes(writer, writer->hotspots->has_probes ? "Probes" : "Lines",
		      difference->line_overlap);
	for (size_t i = 0; i < conv_rows_shown(writer->findings, difference->lines.count); i++) {
		put_change(writer, &difference->lines.items[i]);
		CONV_TRY(put_hot_line(writer, &difference->lines.items[i].place));
	}
	end_changes(writer, difference->lines.count);
	return NULL;
}

static struct conv_error *write_mispredicted_line(struct writer *writer,
						  const struct conv_mispredicted_line *row)
{
	const struct conv_mispredicts *mispredicts = &writer->findings->mispredicts;
	put(writer, "  %5.1f%% %12" PRIu64, conv_percent(row->mispredicted, mispredicts->total),
	    row->mispredicted);
	if (mispredicts->is_from_flags)
		put(writer, " %7.1f%%", conv_percent(row->mispredicted, row->recorded));
	put(writer, "  %-13s  ", row->kind);
	if (row->file && row->line > 0)
		return put_source_line(writer, row->file, row->line, row->short_name);
	put_line(writer, "%#" PRIx64 " in %s", row->link_addr, row->short_name);
	return NULL;
}

static struct conv_error *write_mispredicts(struct writer *writer)
{
	const struct conv_mispredicts *mispredicts = &writer->findings->mispredicts;
	begin_section(writer);
	put_line(writer, "Mispredicted branches (%" PRIu64 " %s)", mispredicts->total,
		 mispredicts->is_from_flags ? "flagged in branch stacks" : "counted by an event");
	put_line(writer, "  %6s %12s%s  %s", "share", "count",
		 mispredicts->is_from_flags ? " of taken" : "", "kind");
	for (size_t i = 0; i < conv_rows_shown(writer->findings, mispredicts->lines.count); i++)
		CONV_TRY(write_mispredicted_line(writer, &mispredicts->lines.items[i]));
	put_rest(writer, mispredicts->lines.count);
	begin_section(writer);
	put_line(writer,
		 "Where a condition only picks a value, try __builtin_unpredictable(condition).");
	return NULL;
}

struct conv_error *format_text(struct conv_findings *findings, struct conv_buffer *text)
{
	const struct conv_report_options *request = findings->request;
	CONV_CLEANUP(writer_deinit) struct writer writer = { findings, &findings->subject.hotspots,
							     .text = text };
	if (request->shows_hotspots) {
		write_functions(&writer);
		CONV_TRY(write_lines(&writer));
	}
	if (request->old_input)
		CONV_TRY(write_difference(&writer));
	if (request->shows_mispredicts)
		CONV_TRY(write_mispredicts(&writer));
	conv_vector_for_each(function, &findings->listed)
		CONV_TRY(write_listing(&writer, *function));
	if (request->shows_hotspots && !findings->image) {
		begin_section(&writer);
		put_line(&writer, "Add --binary FILE for files, line numbers and source.");
	}
	CONV_TRY(conv_buffer_status(&writer.line));
	return conv_buffer_status(text);
}
