/*
 * A discarded section is moved to address 0, and its functions may keep their offsets in it: with
 * gold, and in clang's split DWARF. Those of a long section then seem to lie in live code. Symbols
 * tell them from live functions. Where there are none the lines do, as only live ones are read.
 */
#include "binary/debuginfo/internal.h"

enum verdict {
	LIVE,
	DISCARDED,
	IN_DOUBT,
};

static enum verdict ask_symbols(const struct conv_debuginfo *debuginfo,
				const struct conv_dwarf_unit *unit, struct conv_span range)
{
	if (range.start >= unit->discarded_end)
		return LIVE;
	if (!conv_spans_find(&debuginfo->function_units, range.start))
		return DISCARDED;
	enum conv_testimony testimony = conv_symbols_on(debuginfo->image, range);
	if (testimony == CONV_SYMBOLS_SILENT)
		return IN_DOUBT;
	return testimony == CONV_SYMBOLS_CONFIRM ? LIVE : DISCARDED;
}

/* Of the ranges that share a start, the one declared closest above the line there, or NULL. */
static const struct conv_span *
best_claim(struct conv_dwarf_unit *unit, const struct conv_span *first, const struct conv_span *end)
{
	uint64_t row_end;
	const struct conv_line_row *row =
		conv_line_table_find(&unit->lines, first->start, &row_end);
	if (!row || row->link_addr != first->start)
		return NULL;
	uint32_t line = row->line;
	if (!conv_line_table_find(&unit->lines, first->start - 1, &row_end))
		line = conv_line_table_opening_line(&unit->lines, first->start);
	const struct conv_span *best = first;
	for (const struct conv_span *claim = first; claim < end; claim++) {
		if (line - unit->scopes.items[claim->owner].declaration_line <
		    line - unit->scopes.items[best->owner].declaration_line)
			best = claim;
	}
	return best;
}

/* A live function starts at a row, and not before the previous live one has ended. */
static struct conv_error *ask_lines(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit,
				    enum verdict *verdicts)
{
	CONV_TRY(conv_unit_read_lines(debuginfo, unit));
	CONV_AUTO_VECTOR struct conv_spans claims = { 0 };
	conv_vector_for_each(span, &unit->scope_ranges) {
		if (verdicts[span->owner] != DISCARDED && !conv_vector_push(&claims, *span))
			return conv_error_no_memory();
	}
	conv_vector_sort(&claims, conv_compare_spans);
	uint64_t live_end = 0;
	for (size_t first = 0, next = 0; first < claims.count; first = next) {
		uint64_t start = claims.items[first].start;
		const struct conv_span *live = NULL;
		for (; next < claims.count && claims.items[next].start == start; next++) {
			if (verdicts[claims.items[next].owner] == LIVE)
				live = &claims.items[next];
		}
		if (!live && start >= live_end)
			live = best_claim(unit, &claims.items[first], &claims.items[next]);
		if (live) {
			verdicts[live->owner] = LIVE;
			live_end = live->end;
		}
	}
	return NULL;
}

struct conv_error *conv_unit_drop_discarded(struct conv_debuginfo *debuginfo,
					    struct conv_dwarf_unit *unit)
{
	if (unit->discarded_end == 0)
		return NULL;
	CONV_AUTO_FREE enum verdict *verdicts = calloc(unit->scopes.count + 1, sizeof(*verdicts));
	if (!verdicts)
		return conv_error_no_memory();
	bool has_doubts = false;
	conv_vector_for_each(span, &unit->scope_ranges) {
		if (span > unit->scope_ranges.items && span[-1].owner == span->owner)
			continue;
		verdicts[span->owner] = ask_symbols(debuginfo, unit, *span);
		has_doubts |= verdicts[span->owner] == IN_DOUBT;
	}
	if (has_doubts)
		CONV_TRY(ask_lines(debuginfo, unit, verdicts));
	size_t kept = 0;
	conv_vector_for_each(span, &unit->scope_ranges) {
		if (verdicts[span->owner] == LIVE)
			unit->scope_ranges.items[kept++] = *span;
	}
	unit->scope_ranges.count = kept;
	return NULL;
}
