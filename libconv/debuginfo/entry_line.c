/* The declaration line of a function to which gcc gives none, such as a lambda. */
#include "debuginfo/internal.h"

#include <dwarf.h>

/* 0 for a row that cannot be read. */
static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr link_addr;
	return dwarf_lineaddr(dwarf_onesrcline(rows, index), &link_addr) == 0 ? link_addr : 0;
}

static bool ends_sequence(Dwarf_Lines *rows, size_t index)
{
	bool ends;
	return dwarf_lineendsequence(dwarf_onesrcline(rows, index), &ends) == 0 && ends;
}

/* The rows at one address are its views, numbered from 0. Our own table keeps only the last. */
static uint32_t line_of_view(struct conv_unit *unit, uint64_t link_addr, uint64_t view)
{
	Dwarf_Lines *rows;
	size_t count;
	if (dwarf_getsrclines(&unit->die, &rows, &count) != 0)
		return 0;
	size_t first = 0;
	for (size_t end = count; first < end;) {
		size_t middle = first + (end - first) / 2;
		if (row_address(rows, middle) < link_addr)
			first = middle + 1;
		else
			end = middle;
	}
	while (first < count && ends_sequence(rows, first))
		first++;
	int line;
	if (view >= count - first || row_address(rows, first + view) != link_addr ||
	    dwarf_lineno(dwarf_onesrcline(rows, first + view), &line) != 0)
		return 0;
	return (uint32_t)line;
}

/* gcc marks the entry of a function, inlined or not, by a row with the line that declares it. */
static uint32_t line_of_entry(struct conv_unit *unit, struct conv_scope *scope)
{
	Dwarf_Addr entry;
	Dwarf_Addr base;
	Dwarf_Addr end;
	if (dwarf_entrypc(&scope->die, &entry) != 0 &&
	    dwarf_ranges(&scope->die, 0, &base, &entry, &end) <= 0)
		return 0;
	Dwarf_Attribute attribute;
	Dwarf_Word view = 0;
	if (scope->caller != CONV_NO_SCOPE &&
	    dwarf_formudata(dwarf_attr(&scope->die, DW_AT_GNU_entry_view, &attribute), &view) != 0)
		return 0;
	return line_of_view(unit, entry, view);
}

static uint32_t line_of_first_parameter(struct conv_scope *scope)
{
	Dwarf_Die child;
	for (int status = dwarf_child(&scope->die, &child); status == 0;
	     status = dwarf_siblingof(&child, &child)) {
		Dwarf_Attribute attribute;
		Dwarf_Word line;
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    dwarf_formudata(conv_die_inherited(&child, DW_AT_decl_line, &attribute),
				    &line) == 0)
			return (uint32_t)line;
	}
	return 0;
}

uint32_t conv_scope_infer_declaration_line(struct conv_unit *unit, struct conv_scope *scope)
{
	uint32_t line = line_of_entry(unit, scope);
	return line ? line : line_of_first_parameter(scope);
}
