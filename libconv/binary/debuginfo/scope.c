/* The name and source position of a subprogram or inlined function. */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>

/* DW_AT_GNU_discriminator, which dwarf.h lacks. */
enum {
	CALL_DISCRIMINATOR = 0x2136
};

/* Real chains have at most three links. */
enum {
	ORIGINS_MAX = 16
};

static bool find_origin(Dwarf_Die *die)
{
	Dwarf_Attribute origin;
	if (!dwarf_attr(die, DW_AT_abstract_origin, &origin) &&
	    !dwarf_attr(die, DW_AT_specification, &origin))
		return false;
	if (origin.form != DW_FORM_ref_sup4 && origin.form != DW_FORM_ref_sup8)
		return dwarf_formref_die(&origin, die) != NULL;
	/* libdw 0.188 would look for the entry in the wrong file. */
	struct conv_cursor value =
		conv_cursor_over(origin.valp, origin.form == DW_FORM_ref_sup4 ? 4 : 8);
	Dwarf *supplement = dwarf_getalt(dwarf_cu_getdwarf(origin.cu));
	return dwarf_offdie(supplement, conv_cursor_integer(&value, value.left), die) != NULL;
}

static bool follow_origin(struct conv_debuginfo *debuginfo, Dwarf_Die *die)
{
	return find_origin(die) && conv_entry_load(debuginfo, die);
}

Dwarf_Attribute *conv_die_inherited(struct conv_debuginfo *debuginfo, const Dwarf_Die *die,
				    unsigned name, Dwarf_Attribute *result)
{
	Dwarf_Die holder = *die;
	for (int i = 0; !dwarf_attr(&holder, name, result); i++) {
		if (i == ORIGINS_MAX || !follow_origin(debuginfo, &holder))
			return NULL;
	}
	return result;
}

static const char *inherited_text(struct conv_debuginfo *debuginfo, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return conv_attribute_text(debuginfo, conv_die_inherited(debuginfo, die, name, &attribute));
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

/* Not fatal, since linkers can leave such entries behind in a sound binary. */
static void warn_of_unreadable_name(struct conv_debuginfo *debuginfo, Dwarf_Die *die)
{
	if (debuginfo->warned_of_names)
		return;
	debuginfo->warned_of_names = true;
	struct conv_error *error = conv_dwarf_error(debuginfo, die, NULL);
	conv_warn(debuginfo->options.log, CONV_DAMAGED,
		  "functions whose names cannot be read are left out: %-s",
		  conv_error_markup(error));
	conv_error_destroy(error);
}

static struct conv_error *read_name(struct conv_debuginfo *debuginfo, struct conv_scope *scope)
{
	(void)dwarf_errno(); /* forgets earlier failures */
	const char *name = inherited_text(debuginfo, &scope->die, DW_AT_linkage_name);
	if (!name)
		name = inherited_text(debuginfo, &scope->die, DW_AT_MIPS_linkage_name);
	scope->has_linkage_name = name != NULL;
	if (!name)
		name = inherited_text(debuginfo, &scope->die, DW_AT_name);
	CONV_TRY(conv_debuginfo_status(debuginfo));
	if (!name && dwarf_errmsg(0))
		warn_of_unreadable_name(debuginfo, &scope->die);
	if (name && strnlen(name, CONV_NAME_MAX + 1) > CONV_NAME_MAX)
		return conv_image_name_too_long(conv_image_debug_file(debuginfo->image));
	size_t length = name ? length_without_coroutine_suffix(name) : 0;
	if (length == 0)
		return NULL;
	scope->full_name = name;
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
	scope->declaration_line =
		number_in(conv_die_inherited(debuginfo, die, DW_AT_decl_line, &attribute));
	if (scope->caller != CONV_NO_SCOPE) {
		scope->call_line = number_in(dwarf_attr(die, DW_AT_call_line, &attribute));
		scope->call_discriminator =
			number_in(dwarf_attr(die, CALL_DISCRIMINATOR, &attribute));
	}
	CONV_TRY(conv_debuginfo_status(debuginfo));
	scope->described = true;
	return NULL;
}

/* A function that clang makes up has no line either, but stays in its own unit. */
struct conv_error *conv_scope_is_from_bare_unit(struct conv_debuginfo *debuginfo,
						struct conv_dwarf_unit *unit, size_t scope,
						bool *ret)
{
	*ret = false;
	while (!*ret && scope != CONV_NO_SCOPE && conv_producer_is_llvm(unit->producer)) {
		struct conv_scope *inlinee = &unit->scopes.items[scope];
		CONV_TRY(conv_scope_describe(debuginfo, inlinee));
		Dwarf_Die origin = inlinee->die;
		*ret = inlinee->declaration_line == 0 && !inlinee->has_linkage_name &&
		       follow_origin(debuginfo, &origin) && origin.cu != inlinee->die.cu &&
		       !dwarf_hasattr(&origin, DW_AT_artificial);
		scope = inlinee->caller;
	}
	return NULL;
}
