/*
 * One pass over the entries of a subprogram, to find what was inlined into it. dwarf_getscopes took
 * 40 s for 1,000 addresses of a large binary.
 */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>

/* Four for each level of inlining that a profile can have. */
enum {
	NESTING_MAX = 4096
};

struct walk {
	struct conv_debuginfo *debuginfo;
	struct conv_dwarf_unit *unit;
	const uint8_t *unit_end;
	Dwarf_Die die;
	/* For each ancestor of `die`, the scope its children are in. */
	CONV_VECTOR(size_t) enclosing;
	struct conv_spans ranges; /* parents first */
};

static void walk_deinit(struct walk *walk)
{
	conv_vector_deinit(&walk->enclosing);
	conv_vector_deinit(&walk->ranges);
}

/* Records the current entry if it is a scope. `scope` moves from its parent's to its children's. */
static struct conv_error *visit(struct walk *walk, size_t *scope)
{
	if (!conv_entry_load(walk->debuginfo, &walk->die))
		return conv_error_no_memory();
	int tag = dwarf_tag(&walk->die);
	if (tag == DW_TAG_invalid)
		return conv_dwarf_error(walk->debuginfo, &walk->die, NULL);
	/* A nested function has code of its own, and gets its own walk. */
	if (tag == DW_TAG_subprogram)
		*scope = CONV_NO_SCOPE;
	if (tag != DW_TAG_inlined_subroutine || *scope == CONV_NO_SCOPE)
		return NULL;

	struct conv_dwarf_unit *unit = walk->unit;
	struct conv_scope added = { .die = walk->die, .caller = *scope };
	if (!conv_vector_push(&unit->scopes, added))
		return conv_error_no_memory();
	*scope = unit->scopes.count - 1;
	return conv_scope_ranges(walk->debuginfo, unit, *scope, &walk->ranges);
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
		return conv_dwarf_error(walk->debuginfo, &walk->die, NULL);
	while (status != 0 && --walk->enclosing.count > 0) {
		/* Some compilers leave out the zeros at the end of a unit. */
		if (!next.addr || (const uint8_t *)next.addr + 1 >= walk->unit_end) {
			walk->enclosing.count = 0;
			break;
		}
		dwarf_die_addr_die(dwarf_cu_getdwarf(walk->die.cu), (uint8_t *)next.addr + 1,
				   &next);
		conv_image_load(walk->debuginfo->data.file, next.addr, 1);
		status = !next.addr || *(const uint8_t *)next.addr == 0;
	}
	walk->die = next;
	return NULL;
}

static struct conv_error *walk_entries(struct walk *walk, size_t scope)
{
	for (;;) {
		Dwarf_Die child;
		int status = dwarf_child(&walk->die, &child);
		if (status < 0)
			return conv_dwarf_error(walk->debuginfo, &walk->die, NULL);
		if (status == 0) {
			if (walk->enclosing.count == NESTING_MAX)
				return conv_dwarf_error(
					walk->debuginfo, &walk->die,
					"entries nest deeper than the limit of 4096");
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

static struct conv_error *map_inlinees(struct conv_debuginfo *debuginfo,
				       struct conv_dwarf_unit *unit, size_t subprogram,
				       struct conv_spans *map)
{
	struct conv_cursor entries = conv_unit_scan(debuginfo, unit).entries;
	CONV_CLEANUP(walk_deinit) struct walk walk = {
		.debuginfo = debuginfo,
		.unit = unit,
		.unit_end = entries.next + entries.left,
		.die = unit->scopes.items[subprogram].die,
	};
	CONV_TRY(conv_scope_ranges(debuginfo, unit, subprogram, &walk.ranges));
	CONV_TRY(walk_entries(&walk, subprogram));
	return conv_spans_map_innermost(&walk.ranges, map) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_unit_scope_at(struct conv_debuginfo *debuginfo,
				      struct conv_dwarf_unit *unit, uint64_t link_addr,
				      struct conv_span *ret)
{
	*ret = (struct conv_span){ link_addr, link_addr + 1, CONV_NO_SCOPE };
	CONV_TRY(conv_unit_map(debuginfo, unit));
	const struct conv_span *span =
		conv_spans_find_from(&unit->subprogram_map, link_addr, &unit->subprogram_guess);
	if (!span || unit->is_lost)
		return NULL;
	struct conv_spans *map = &unit->inlinee_maps.items[span->owner];
	if (map->count == 0)
		CONV_TRY(conv_unit_contain(debuginfo, unit,
					   map_inlinees(debuginfo, unit, span->owner, map)));
	const struct conv_span *inner = conv_spans_find(map, link_addr);
	if (inner)
		*ret = (struct conv_span){ link_addr, CONV_MIN(span->end, inner->end),
					   inner->owner };
	return NULL;
}
