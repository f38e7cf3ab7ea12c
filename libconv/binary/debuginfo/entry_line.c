/* The declaration line of a function to which gcc gives none, such as a lambda. */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>

/* Since DWARF 5, the attribute may be a distance from the start. 0 if the scope has no code. */
static struct conv_error *find_entry(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit,
				     size_t scope, uint64_t *ret)
{
	Dwarf_Attribute storage;
	Dwarf_Attribute *entry =
		dwarf_attr(&unit->scopes.items[scope].die, DW_AT_entry_pc, &storage);
	if (dwarf_formaddr(entry, ret) == 0)
		return NULL;
	Dwarf_Word distance;
	if (dwarf_formudata(entry, &distance) != 0)
		distance = 0;
	CONV_AUTO_VECTOR struct conv_spans ranges = { 0 };
	CONV_TRY(conv_scope_ranges(debuginfo, unit, scope, &ranges));
	*ret = ranges.count > 0 ? ranges.items[0].start + distance : 0;
	return NULL;
}

/* gcc marks the entry of a function, inlined or not, by a row with the line that declares it. */
static uint32_t line_of_entry(struct conv_dwarf_unit *unit, struct conv_scope *scope,
			      uint64_t entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Word view = 0;
	if (scope->caller != CONV_NO_SCOPE &&
	    dwarf_formudata(dwarf_attr(&scope->die, DW_AT_GNU_entry_view, &attribute), &view) != 0)
		return 0;
	return conv_line_table_line_of_view(&unit->all_rows, entry, view);
}

static uint32_t line_of_first_parameter(struct conv_debuginfo *debuginfo, struct conv_scope *scope)
{
	Dwarf_Die child;
	for (int status = dwarf_child(&scope->die, &child); status == 0;
	     status = dwarf_siblingof(&child, &child)) {
		Dwarf_Attribute attribute;
		Dwarf_Word line;
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    dwarf_formudata(
			    conv_die_inherited(debuginfo, &child, DW_AT_decl_line, &attribute),
			    &line) == 0)
			return (uint32_t)line;
	}
	return 0;
}

struct conv_error *conv_scope_infer_declaration_line(struct conv_debuginfo *debuginfo,
						     struct conv_dwarf_unit *unit, size_t scope)
{
	struct conv_scope *function = &unit->scopes.items[scope];
	uint64_t entry;
	if (function->is_line_inferred)
		return NULL;
	function->is_line_inferred = true;
	CONV_TRY(conv_unit_read_all_rows(debuginfo, unit));
	CONV_TRY(find_entry(debuginfo, unit, scope, &entry));
	uint32_t line = line_of_entry(unit, function, entry);
	function->declaration_line = line ? line : line_of_first_parameter(debuginfo, function);
	return conv_debuginfo_status(debuginfo);
}
