/* Giving up a unit that cannot be read, so that the others still count. */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>
#include <inttypes.h>

enum {
	UNITS_NAMED_MAX = 10,
	NAME_SHOWN_MAX = 200,
};

static const char *path_of(const struct conv_debuginfo *debuginfo)
{
	return conv_image_path(conv_image_debug_file(debuginfo->image));
}

struct conv_error *conv_dwarf_error(const struct conv_debuginfo *debuginfo, Dwarf_Die *die,
				    const char *reason)
{
	const Dwarf *dwarf = dwarf_cu_getdwarf(die->cu);
	const char *path = path_of(debuginfo);
	for (size_t i = 0; dwarf != debuginfo->handle.dwarf && i < debuginfo->units.count; i++) {
		const struct conv_split_unit *split = debuginfo->units.items[i].split;
		if (split && split->handle.dwarf == dwarf)
			path = split->path;
	}
	return conv_dwarf_error_at(path, dwarf_dieoffset(die),
				   reason ? reason : conv_libdw_reason());
}

/* NULL if it cannot be read. */
static const char *name_of(const struct conv_debuginfo *debuginfo, Dwarf_Die *root)
{
	Dwarf_Attribute attribute;
	const char *name = conv_attribute_text(debuginfo, dwarf_attr(root, DW_AT_name, &attribute));
	return name ? name : conv_skeleton_dwo_name(debuginfo, root);
}

struct conv_error *conv_report_lost_unit(struct conv_debuginfo *debuginfo, Dwarf_Die *root,
					 struct conv_error *cause)
{
	cause = conv_first_error(conv_debuginfo_status(debuginfo), cause);
	if (!cause || conv_error_kind(cause) != CONV_DAMAGED)
		return cause;
	const struct conv_log *log = debuginfo->options.log;
	const char *name = name_of(debuginfo, root);
	if (++debuginfo->lost_unit_count <= UNITS_NAMED_MAX)
		conv_warn(log, CONV_DAMAGED,
			  "%s: leaving out the code of the damaged unit %.*s%sat offset %#" PRIx64
			  ": %-s",
			  path_of(debuginfo), NAME_SHOWN_MAX, name ? name : "", name ? " " : "",
			  dwarf_dieoffset(root) - dwarf_cuoffset(root), conv_error_markup(cause));
	else if (debuginfo->lost_unit_count == UNITS_NAMED_MAX + 1)
		conv_warn(log, CONV_DAMAGED,
			  "%s: more than %d units are damaged; the others are left out too",
			  path_of(debuginfo), UNITS_NAMED_MAX);
	conv_error_destroy(cause);
	return NULL;
}

struct conv_error *conv_unit_contain(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit,
				     struct conv_error *error)
{
	unit->is_lost |= error && conv_error_kind(error) == CONV_DAMAGED;
	return conv_report_lost_unit(debuginfo, &unit->die, error);
}

static bool is_lost_code(const struct conv_debuginfo *debuginfo, uint64_t link_addr)
{
	const struct conv_span *span = conv_spans_find(&debuginfo->function_units, link_addr);
	return span && debuginfo->units.items[span->owner].is_lost;
}

void conv_forget_lost_ranges(struct conv_debuginfo *debuginfo)
{
	/* Symbols stand in for a lost unit, so its functions still get their counts. */
	if (debuginfo->lost_unit_count == 0 || debuginfo->options.takes_symbols)
		return;
	conv_vector_for_each(function, &debuginfo->functions) {
		struct conv_function_ranges *ranges = &(*function)->ranges;
		size_t kept = 0;
		conv_vector_for_each(range, ranges) {
			if (!is_lost_code(debuginfo, range->start))
				ranges->items[kept++] = *range;
		}
		ranges->count = kept;
	}
}

struct conv_error *conv_debuginfo_blame_damage(const struct conv_debuginfo *debuginfo)
{
	size_t count = debuginfo->lost_unit_count;
	if (count == 0)
		return NULL;
	return conv_error_create(CONV_DAMAGED,
				 "%s: without its %zu damaged unit%s of debug info, nothing is "
				 "left to go by; copy or build it again",
				 path_of(debuginfo), count, conv_plural(count));
}
