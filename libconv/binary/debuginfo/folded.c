/*
 * When gold or lld-link folds identical functions, all of them still claim the code. One is chosen,
 * so that entries, lines and inlinees go to the same name: the one whose lines the line table gives
 * there.
 */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>

/* An assembler's aliases have no declaration line, and are left as they are. */
static bool list_claims(const struct conv_dwarf_unit *unit, struct conv_spans *claims)
{
	conv_vector_for_each(span, &unit->scope_ranges) {
		const struct conv_scope *scope = &unit->scopes.items[span->owner];
		if (scope->name && scope->declaration_line != 0 && !conv_vector_push(claims, *span))
			return false;
	}
	conv_vector_sort(claims, conv_compare_spans);
	return true;
}

static bool has_shared_start(const struct conv_spans *claims)
{
	for (size_t i = 1; i < claims->count; i++) {
		if (claims->items[i].start == claims->items[i - 1].start)
			return true;
	}
	return false;
}

/* From a function's declaration down to where the code opens. One below or in another file is far.
 */
static uint64_t distance_to_opening(struct conv_debuginfo *debuginfo,
				    const struct conv_dwarf_unit *unit,
				    const struct conv_span *claim)
{
	const struct conv_scope *scope = &unit->scopes.items[claim->owner];
	Dwarf_Attribute attribute;
	Dwarf_Word file = 0;
	dwarf_formudata(conv_die_inherited(debuginfo, &scope->die, DW_AT_decl_file, &attribute),
			&file);
	bool is_elsewhere = file != conv_line_table_opening_file(&unit->lines, claim->start);
	uint32_t line = conv_line_table_opening_line(&unit->lines, claim->start);
	return (uint64_t)is_elsewhere << 32 | (uint32_t)(line - scope->declaration_line);
}

/* Lists the winning claim for each start that has several. */
static bool choose(struct conv_debuginfo *debuginfo, const struct conv_dwarf_unit *unit,
		   const struct conv_spans *claims, struct conv_spans *winners)
{
	for (size_t first = 0, next = 0; first < claims->count; first = next) {
		const struct conv_span *best = &claims->items[first];
		for (; next < claims->count && claims->items[next].start == best->start; next++) {
			if (distance_to_opening(debuginfo, unit, &claims->items[next]) <
			    distance_to_opening(debuginfo, unit, best))
				best = &claims->items[next];
		}
		if (next - first > 1 && !conv_vector_push(winners, *best))
			return false;
	}
	return true;
}

static void drop_losing_scopes(struct conv_dwarf_unit *unit, const struct conv_spans *winners)
{
	size_t kept = 0;
	conv_vector_for_each(span, &unit->scope_ranges) {
		const struct conv_span *winner = conv_spans_find(winners, span->start);
		if (!winner || winner->owner == span->owner)
			unit->scope_ranges.items[kept++] = *span;
	}
	unit->scope_ranges.count = kept;
}

static void drop_losing_functions(struct conv_dwarf_unit *unit, const struct conv_spans *winners)
{
	size_t kept = 0;
	conv_vector_for_each(range, &unit->function_ranges) {
		const struct conv_span *winner = conv_spans_find(winners, range->start);
		if (!winner ||
		    strcmp(range->function->name, unit->scopes.items[winner->owner].name) == 0)
			unit->function_ranges.items[kept++] = *range;
	}
	unit->function_ranges.count = kept;
}

struct conv_error *conv_unit_settle_folded(struct conv_debuginfo *debuginfo,
					   struct conv_dwarf_unit *unit)
{
	CONV_AUTO_VECTOR struct conv_spans claims = { 0 };
	if (!list_claims(unit, &claims))
		return conv_error_no_memory();
	if (!has_shared_start(&claims))
		return NULL;

	CONV_AUTO_VECTOR struct conv_spans winners = { 0 };
	CONV_TRY(conv_unit_read_lines(debuginfo, unit));
	if (!choose(debuginfo, unit, &claims, &winners))
		return conv_error_no_memory();
	drop_losing_scopes(unit, &winners);
	drop_losing_functions(unit, &winners);
	return NULL;
}
