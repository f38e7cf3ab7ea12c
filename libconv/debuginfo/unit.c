/* One pass over the entries of a unit, to find its functions and what was inlined into them. */
#include "debuginfo/internal.h"

#include <dwarf.h>

struct walk {
	struct conv_debuginfo *debuginfo;
	struct conv_unit *unit;
	Dwarf_Die die;
	CONV_VECTOR(size_t)
	enclosing; /* for each ancestor of `die`, the scope its children are in */
};

void conv_unit_deinit(struct conv_unit *unit)
{
	if (unit->split)
		conv_split_unit_deinit(unit->split);
	conv_error_destroy(unit->split_failure);
	conv_vector_deinit(&unit->scopes);
	conv_vector_deinit(&unit->scope_ranges);
	conv_vector_deinit(&unit->function_ranges);
	conv_vector_deinit(&unit->scope_map);
	conv_line_table_deinit(&unit->lines);
}

/* NULL if out of memory. */
static struct conv_function *function_named(struct conv_debuginfo *debuginfo, const char *name)
{
	struct conv_function *function;
	if (!conv_vector_reserve(&debuginfo->functions, 1) ||
	    !(name = conv_strings_intern(&debuginfo->names, name, strlen(name))))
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

/* Gives the newest scope's ranges, which begin at index `first`, to the function of its name. */
static struct conv_error *add_function_ranges(struct walk *walk, size_t first)
{
	struct conv_unit *unit = walk->unit;
	struct conv_scope *scope = conv_vector_last(&unit->scopes);
	CONV_TRY(conv_scope_describe(walk->debuginfo, scope));
	if (!scope->name)
		return NULL;
	struct conv_function *function = function_named(walk->debuginfo, scope->name);
	if (!function)
		return conv_error_no_memory();
	for (size_t i = first; i < unit->scope_ranges.count; i++) {
		const struct conv_span *span = &unit->scope_ranges.items[i];
		struct conv_function_range range = { span->start, span->end, function, i == first };
		if (!conv_vector_push(&function->ranges, range) ||
		    !conv_vector_push(&unit->function_ranges, range))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *add_entry_ranges(struct walk *walk)
{
	struct conv_unit *unit = walk->unit;
	if (unit->split)
		return conv_split_ranges(walk->debuginfo, unit->split, &walk->die,
					 unit->scopes.count, &unit->scope_ranges);
	return conv_die_ranges(walk->debuginfo, &walk->die, unit->scopes.count,
			       &unit->scope_ranges);
}

/* Records the current entry if it is a scope. `scope` moves from its parent's to its children's. */
static struct conv_error *visit(struct walk *walk, size_t *scope)
{
	int tag = dwarf_tag(&walk->die);
	if (tag == DW_TAG_invalid)
		return conv_dwarf_error(walk->debuginfo, &walk->die);
	bool is_subprogram = tag == DW_TAG_subprogram;
	if (is_subprogram)
		*scope = CONV_NO_SCOPE;
	else if (tag != DW_TAG_inlined_subroutine || *scope == CONV_NO_SCOPE)
		return NULL;

	struct conv_unit *unit = walk->unit;
	size_t first = unit->scope_ranges.count;
	CONV_TRY(add_entry_ranges(walk));
	/* What was inlined into a discarded function can have addresses that look real. */
	if (is_subprogram && unit->scope_ranges.count == first)
		return NULL;
	struct conv_scope added = { .die = walk->die, .caller = *scope };
	if (!conv_vector_push(&unit->scopes, added))
		return conv_error_no_memory();
	*scope = unit->scopes.count - 1;
	return is_subprogram ? add_function_ranges(walk, first) : NULL;
}

/*
 * Moves to the entry after a childless one. Asking libdw for an ancestor's sibling would parse that
 * ancestor's children again, so this steps over the zero bytes that end each list of children.
 */
static struct conv_error *step_past_leaf(struct walk *walk)
{
	Dwarf_Die next = { 0 };
	int status = dwarf_siblingof(&walk->die, &next);
	if (status < 0)
		return conv_dwarf_error(walk->debuginfo, &walk->die);
	Dwarf *dwarf = dwarf_cu_getdwarf(walk->die.cu);
	while (status != 0 && --walk->enclosing.count > 0) {
		if (!next.addr || !dwarf_die_addr_die(dwarf, (uint8_t *)next.addr + 1, &next) ||
		    next.cu != walk->die.cu) {
			walk->enclosing.count = 0;
			break;
		}
		status = *(const uint8_t *)next.addr == 0;
	}
	walk->die = next;
	return NULL;
}

static struct conv_error *walk_entries(struct walk *walk)
{
	size_t scope = CONV_NO_SCOPE;
	for (;;) {
		Dwarf_Die child;
		int status = dwarf_child(&walk->die, &child);
		if (status < 0)
			return conv_dwarf_error(walk->debuginfo, &walk->die);
		if (status == 0) {
			if (!conv_vector_push(&walk->enclosing, scope))
				return conv_error_no_memory();
			walk->die = child;
		} else if (walk->enclosing.count > 0) {
			CONV_TRY(step_past_leaf(walk));
		}
		if (walk->enclosing.count == 0)
			return NULL;
		scope = *conv_vector_last(&walk->enclosing);
		CONV_TRY(visit(walk, &scope));
	}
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

/* A failure is kept for later: it matters only if the unit has samples. */
static struct conv_error *open_split_unit(struct conv_debuginfo *debuginfo, struct conv_unit *unit)
{
	unit->split = conv_arena_allocate(&debuginfo->arena, sizeof(*unit->split));
	if (!unit->split)
		return conv_error_no_memory();
	struct conv_error *error = conv_split_find_unit(debuginfo, &unit->die, unit->split);
	if (error && conv_error_kind(error) == CONV_NO_MEMORY)
		return error;
	unit->split_failure = error;
	return NULL;
}

void conv_unit_warn_if_missing(struct conv_debuginfo *debuginfo, const struct conv_unit *unit)
{
	if (!unit->split_failure || debuginfo->warned_of_split_unit)
		return;
	debuginfo->warned_of_split_unit = true;
	conv_warn(debuginfo->log, CONV_NO_DEBUG_INFO,
		  "leaving out the code of this unit, and of any like it: %s",
		  conv_error_message(unit->split_failure));
}

struct conv_error *conv_unit_require(struct conv_debuginfo *debuginfo, struct conv_unit *unit)
{
	CONV_TRY(conv_unit_read_scopes(debuginfo, unit));
	const struct conv_error *failure = unit->split_failure;
	if (!failure)
		return NULL;
	if (!conv_image_search(debuginfo->image)->skips_missing_dwo)
		return conv_error_create(conv_error_kind(failure), "%s",
					 conv_error_message(failure));
	conv_unit_warn_if_missing(debuginfo, unit);
	return NULL;
}

struct conv_error *conv_unit_read_scopes(struct conv_debuginfo *debuginfo, struct conv_unit *unit)
{
	if (unit->scopes_read)
		return NULL;
	unit->scopes_read = true;
	struct walk walk = { .debuginfo = debuginfo, .unit = unit, .die = unit->die };
	if (conv_skeleton_dwo_name(&unit->die)) {
		CONV_TRY(open_split_unit(debuginfo, unit));
		if (unit->split_failure)
			return NULL;
		walk.die = unit->split->root;
	}
	struct conv_error *error = walk_entries(&walk);
	conv_vector_deinit(&walk.enclosing);
	CONV_TRY(error);
	CONV_TRY(conv_unit_settle_folded(debuginfo, unit));
	return sort_function_ranges(&unit->function_ranges);
}

struct conv_error *conv_unit_map(struct conv_debuginfo *debuginfo, struct conv_unit *unit)
{
	if (unit->mapped)
		return NULL;
	CONV_TRY(conv_unit_require(debuginfo, unit));
	unit->mapped = true;
	if (!conv_spans_map_innermost(&unit->scope_ranges, &unit->scope_map))
		return conv_error_no_memory();
	conv_vector_deinit(&unit->scope_ranges);
	return conv_unit_read_lines(debuginfo, unit, &unit->lines);
}

struct conv_error *conv_unit_read_lines(struct conv_debuginfo *debuginfo, struct conv_unit *unit,
					struct conv_line_table *lines)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	if (!dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute))
		return NULL;
	if (dwarf_formudata(&attribute, &offset) != 0)
		return conv_dwarf_error(debuginfo, &unit->die);
	return conv_line_table_read(lines, debuginfo->image, debuginfo->line_section, offset);
}
