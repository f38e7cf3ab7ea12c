/* The name and source position of a subprogram or inlined function. */
#include "debuginfo/internal.h"

#include <dwarf.h>

/* DW_AT_GNU_discriminator, which dwarf.h lacks. */
enum {
	CALL_DISCRIMINATOR = 0x2136
};

/* dwarf_attr_integrate follows abstract origins and specifications, and caps their chain. */
static const char *inherited_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* 0 if the attribute is absent. */
static uint32_t number_in(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;
	return dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : 0;
}

/* clang applies the profile before it splits a coroutine, so it asks only for the plain name. */
static size_t length_without_coroutine_suffix(const char *name)
{
	const char *dot = strrchr(name, '.');
	if (dot && (strcmp(dot, ".resume") == 0 || strcmp(dot, ".destroy") == 0 ||
		    strcmp(dot, ".cleanup") == 0))
		return dot - name;
	return strlen(name);
}

static struct conv_error *read_name(struct conv_debuginfo *debuginfo, struct conv_scope *scope)
{
	const char *name = inherited_text(&scope->die, DW_AT_linkage_name);
	if (!name)
		name = inherited_text(&scope->die, DW_AT_MIPS_linkage_name);
	if (!name)
		name = inherited_text(&scope->die, DW_AT_name);
	size_t length = name ? length_without_coroutine_suffix(name) : 0;
	if (length == 0)
		return NULL;
	scope->name = name[length] ? conv_arena_copy_text(&debuginfo->arena, name, length) : name;
	return scope->name ? NULL : conv_error_no_memory();
}

struct conv_error *conv_scope_describe(struct conv_debuginfo *debuginfo, struct conv_scope *scope)
{
	if (scope->described)
		return NULL;
	CONV_TRY(read_name(debuginfo, scope));
	Dwarf_Die *die = &scope->die;
	Dwarf_Attribute attribute;
	scope->declaration_line = number_in(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute));
	scope->call_line = number_in(dwarf_attr(die, DW_AT_call_line, &attribute));
	scope->call_discriminator = number_in(dwarf_attr(die, CALL_DISCRIMINATOR, &attribute));
	scope->described = true;
	return NULL;
}
