/* The functions and lines of a unit. */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>

void conv_unit_deinit(struct conv_dwarf_unit *unit)
{
	if (unit->split)
		conv_split_unit_deinit(unit->split);
	conv_error_destroy(unit->split_failure);
	conv_vector_deinit(&unit->scopes);
	conv_vector_deinit(&unit->scope_ranges);
	conv_vector_deinit(&unit->function_ranges);
	conv_vector_deinit(&unit->subprogram_offsets);
	conv_vector_deinit(&unit->subprogram_map);
	conv_vector_for_each(map, &unit->inlinee_maps)
		conv_vector_deinit(map);
	conv_vector_deinit(&unit->inlinee_maps);
	conv_line_table_deinit(&unit->lines);
	conv_line_table_deinit(&unit->all_rows);
}

struct conv_function *conv_function_named(struct conv_debuginfo *debuginfo, const char *name,
					  size_t length)
{
	struct conv_function *function;
	if (!conv_vector_reserve(&debuginfo->functions, 1) ||
	    !(name = conv_strings_intern(&debuginfo->names, name, length)))
		return NULL;
	size_t number = conv_strings_number(name);
	if (number < debuginfo->functions.count)
		return debuginfo->functions.items[number];
	function = conv_arena_allocate(&debuginfo->arena, sizeof(*function));
	if (!function)
		return NULL;
	*function = (struct conv_function){ .name = name, .number = number };
	return conv_vector_push(&debuginfo->functions, function) ? function : NULL;
}

/*
 * Where the subprogram is entered, given the first of its ranges. gcc lists that range first, but
 * LLVM before 20 lists it last. There each part has a sequence of lines, and only one a prologue.
 */
static struct conv_error *find_entry(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit,
				     const struct conv_span *first, uint64_t *ret)
{
	const struct conv_span *last = first;
	while (last < conv_vector_last(&unit->scope_ranges) && last[1].owner == first->owner)
		last++;
	*ret = first->start;
	if (last == first || !conv_producer_is_llvm(unit->producer))
		return NULL;
	/* A symbol spares reading the lines. */
	const char *name = unit->scopes.items[first->owner].full_name;
	for (const struct conv_span *span = first; span <= last; span++) {
		if (conv_has_symbol_at(debuginfo->image, span->start, name)) {
			*ret = span->start;
			return NULL;
		}
	}
	CONV_TRY(conv_unit_read_lines(debuginfo, unit));
	for (const struct conv_span *span = first; span <= last; span++) {
		if (conv_line_table_has_prologue(&unit->lines, span->start)) {
			*ret = span->start;
			break;
		}
	}
	return NULL;
}

/* Gives each subprogram's ranges to the function of its name. */
static struct conv_error *add_function_ranges(struct conv_debuginfo *debuginfo,
					      struct conv_dwarf_unit *unit)
{
	struct conv_function_range range = { .producer = unit->producer };
	conv_vector_for_each(span, &unit->scope_ranges) {
		const struct conv_scope *scope = &unit->scopes.items[span->owner];
		if (!scope->name)
			continue;
		if (span == unit->scope_ranges.items || span[-1].owner != span->owner) {
			range.function =
				conv_function_named(debuginfo, scope->name, strlen(scope->name));
			CONV_TRY(find_entry(debuginfo, unit, span, &range.entry));
			range.name = scope->full_name;
		}
		range.start = span->start;
		range.end = span->end;
		if (!range.function || !conv_vector_push(&range.function->ranges, range) ||
		    !conv_vector_push(&unit->function_ranges, range))
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_scope_ranges(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit,
				     size_t scope, struct conv_spans *ranges)
{
	const struct conv_range_tables *tables =
		unit->split ? &unit->split->range_tables : &unit->range_tables;
	uint64_t discarded_end;
	return conv_die_ranges(debuginfo, tables, &unit->scopes.items[scope].die, scope, ranges,
			       &discarded_end);
}

static struct conv_error *add_subprogram(struct conv_debuginfo *debuginfo,
					 struct conv_dwarf_unit *unit, uint64_t offset)
{
	Dwarf_Die *root = unit->split ? &unit->split->root : &unit->die;
	struct conv_scope added = { .caller = CONV_NO_SCOPE };
	if (!dwarf_offdie(dwarf_cu_getdwarf(root->cu), offset, &added.die))
		return conv_dwarf_error(debuginfo, root, NULL);
	if (!conv_entry_load(debuginfo, &added.die) || !conv_vector_push(&unit->scopes, added))
		return conv_error_no_memory();
	size_t first = unit->scope_ranges.count;
	CONV_TRY(conv_scope_ranges(debuginfo, unit, unit->scopes.count - 1, &unit->scope_ranges));
	if (unit->scope_ranges.count > first)
		return conv_scope_describe(debuginfo, conv_vector_last(&unit->scopes));
	unit->scopes.count--;
	return NULL;
}

struct conv_entry_scan conv_unit_scan(const struct conv_debuginfo *debuginfo,
				      struct conv_dwarf_unit *unit)
{
	struct conv_split_unit *split = unit->split;
	if (split)
		return conv_entry_scan_of(&split->root, split->sections, split->path);
	return conv_entry_scan_of(&unit->die, conv_unit_sections_in(&debuginfo->data.sections),
				  conv_image_path(conv_image_debug_file(debuginfo->image)));
}

struct conv_error *conv_unit_find_subprograms(const struct conv_debuginfo *debuginfo,
					      struct conv_dwarf_unit *unit,
					      const struct conv_entry_scan *scan)
{
	if (unit->scanned)
		return NULL;
	unit->subprogram_offsets.count = 0;
	struct conv_entry_scan borrowed = *scan;
	CONV_AUTO_FREE uint8_t *copy = NULL;
	CONV_TRY(conv_image_borrow(debuginfo->data.file, &borrowed.entries, &copy));
	CONV_TRY(conv_scan_subprograms(&borrowed, &unit->subprogram_offsets));
	unit->scanned = true;
	return NULL;
}

static struct conv_error *add_subprograms(struct conv_debuginfo *debuginfo,
					  struct conv_dwarf_unit *unit)
{
	struct conv_entry_scan scan = conv_unit_scan(debuginfo, unit);
	CONV_TRY(conv_unit_find_subprograms(debuginfo, unit, &scan));
	conv_vector_for_each(offset, &unit->subprogram_offsets)
		CONV_TRY(add_subprogram(debuginfo, unit, *offset));
	conv_vector_deinit(&unit->subprogram_offsets);
	return NULL;
}

static struct conv_error *sort_function_ranges(struct conv_function_ranges *ranges)
{
	CONV_AUTO_VECTOR struct conv_spans order = { 0 };
	for (size_t i = 0; i < ranges->count; i++) {
		struct conv_span span = { ranges->items[i].start, ranges->items[i].end, i };
		if (!conv_vector_push(&order, span))
			return conv_error_no_memory();
	}
	conv_vector_sort(&order, conv_compare_spans);

	struct conv_function_ranges sorted = { 0 };
	if (!conv_vector_reserve(&sorted, order.count))
		return conv_error_no_memory();
	conv_vector_for_each(span, &order) {
		if (span == order.items || span->start != span[-1].start)
			sorted.items[sorted.count++] = ranges->items[span->owner];
	}
	conv_vector_deinit(ranges);
	*ranges = sorted;
	return NULL;
}

/* That its file is missing is kept for later: it matters only if the unit has samples. */
static struct conv_error *open_split_unit(struct conv_debuginfo *debuginfo,
					  struct conv_dwarf_unit *unit)
{
	unit->split = conv_arena_allocate(&debuginfo->arena, sizeof(*unit->split));
	if (!unit->split)
		return conv_error_no_memory();
	struct conv_error *error = conv_split_find_unit(debuginfo, &unit->die, unit->split);
	if (error &&
	    (conv_error_kind(error) == CONV_NO_MEMORY || conv_error_kind(error) == CONV_DAMAGED))
		return error;
	unit->split_failure = error;
	return NULL;
}

void conv_unit_warn_if_missing(struct conv_debuginfo *debuginfo, const struct conv_dwarf_unit *unit)
{
	if (!unit->split_failure || debuginfo->warned_of_split_unit)
		return;
	debuginfo->warned_of_split_unit = true;
	conv_warn(debuginfo->options.log, CONV_NO_DEBUG_INFO,
		  "leaving out the code of this unit, and of any like it: %-s",
		  conv_error_markup(unit->split_failure));
}

struct conv_error *conv_unit_require(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit)
{
	CONV_TRY(conv_unit_read_scopes(debuginfo, unit));
	const struct conv_error *failure = unit->split_failure;
	if (!failure)
		return NULL;
	if (!conv_image_search(debuginfo->image)->skips_missing_dwo)
		return conv_error_copy(failure);
	conv_unit_warn_if_missing(debuginfo, unit);
	return NULL;
}

static struct conv_error *read_scopes(struct conv_debuginfo *debuginfo,
				      struct conv_dwarf_unit *unit)
{
	if (conv_skeleton_dwo_name(debuginfo, &unit->die)) {
		CONV_TRY(open_split_unit(debuginfo, unit));
		if (unit->split_failure)
			return NULL;
	}
	unit->producer = conv_unit_producer(debuginfo, unit);
	CONV_TRY(add_subprograms(debuginfo, unit));
	CONV_TRY(conv_unit_drop_discarded(debuginfo, unit));
	unit->is_bare = conv_unit_is_bare(unit);
	if (unit->is_bare && debuginfo->leaves_out_bare_code)
		unit->scope_ranges.count = 0;
	CONV_TRY(add_function_ranges(debuginfo, unit));
	CONV_TRY(conv_unit_settle_folded(debuginfo, unit));
	return sort_function_ranges(&unit->function_ranges);
}

struct conv_error *conv_unit_read_scopes(struct conv_debuginfo *debuginfo,
					 struct conv_dwarf_unit *unit)
{
	if (unit->scopes_read)
		return NULL;
	unit->scopes_read = true;
	struct conv_error *error = read_scopes(debuginfo, unit);
	if (error)
		unit->function_ranges.count = 0;
	return conv_unit_contain(debuginfo, unit, error);
}

struct conv_error *conv_unit_map(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit)
{
	if (unit->mapped || unit->is_lost)
		return NULL;
	CONV_TRY(conv_unit_require(debuginfo, unit));
	unit->mapped = true;
	for (size_t i = 0; i < unit->scopes.count; i++) {
		if (!conv_vector_push(&unit->inlinee_maps, (struct conv_spans){ 0 }))
			return conv_error_no_memory();
	}
	if (!conv_spans_map_innermost(&unit->scope_ranges, &unit->subprogram_map))
		return conv_error_no_memory();
	conv_vector_deinit(&unit->scope_ranges);
	return conv_unit_read_lines(debuginfo, unit);
}

struct conv_error *conv_unit_line_offset(const struct conv_debuginfo *debuginfo,
					 struct conv_dwarf_unit *unit, uint64_t *ret)
{
	Dwarf_Attribute attribute;
	*ret = CONV_NO_LINES;
	if (dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute) &&
	    dwarf_formudata(&attribute, ret) != 0)
		return conv_dwarf_error(debuginfo, &unit->die, "it points outside .debug_line");
	return NULL;
}

struct conv_error *conv_unit_read_lines_at(const struct conv_debuginfo *debuginfo,
					   struct conv_dwarf_unit *unit, uint64_t offset)
{
	if (unit->lines_read || offset == CONV_NO_LINES)
		return NULL;
	CONV_TRY(conv_line_table_read(&unit->lines, debuginfo->image, debuginfo->line_section,
				      offset));
	unit->lines_read = true;
	return NULL;
}

struct conv_error *conv_unit_read_lines(struct conv_debuginfo *debuginfo,
					struct conv_dwarf_unit *unit)
{
	if (unit->is_lost)
		return NULL;
	uint64_t offset;
	struct conv_error *error = conv_unit_line_offset(debuginfo, unit, &offset);
	if (!error)
		error = conv_unit_read_lines_at(debuginfo, unit, offset);
	return conv_unit_contain(debuginfo, unit, error);
}

struct conv_error *conv_unit_read_all_rows(struct conv_debuginfo *debuginfo,
					   struct conv_dwarf_unit *unit)
{
	CONV_TRY(conv_unit_read_lines(debuginfo, unit));
	if (!unit->lines_read || unit->all_rows.keeps_all_rows)
		return NULL;
	unit->all_rows.keeps_all_rows = true;
	uint64_t offset;
	CONV_TRY(conv_unit_line_offset(debuginfo, unit, &offset));
	return conv_line_table_read(&unit->all_rows, debuginfo->image, debuginfo->line_section,
				    offset);
}
