#include "debuginfo/source.h"

#include <dwarf.h>

#include "debuginfo/internal.h"

/* The scopes that make the frames at an address, innermost first. */
struct stack {
	struct conv_unit *unit;
	uint64_t link_addr;
	CONV_VECTOR(struct conv_scope *) scopes;
};

static void stack_deinit(struct stack *stack)
{
	conv_vector_deinit(&stack->scopes);
}

static struct conv_error *find_scopes(struct conv_debuginfo *debuginfo, struct stack *stack)
{
	const struct conv_span *span = conv_spans_find(&debuginfo->frame_units, stack->link_addr);
	if (!span)
		return NULL;
	stack->unit = &debuginfo->units.items[span->owner];
	struct conv_span innermost;
	CONV_TRY(conv_unit_scope_at(debuginfo, stack->unit, stack->link_addr, &innermost));
	for (size_t index = innermost.owner; index != CONV_NO_SCOPE;) {
		struct conv_scope *scope = &stack->unit->scopes.items[index];
		CONV_TRY(conv_scope_describe(debuginfo, scope));
		if (!scope->name)
			stack->scopes.count = 0;
		else if (!conv_vector_push(&stack->scopes, scope))
			return conv_error_no_memory();
		index = scope->caller;
	}
	return NULL;
}

/* Leaves out "." and doubled slashes, so that one file has one spelling. */
static void append_components(struct conv_buffer *path, const char *text)
{
	if (text[0] == '/' && path->bytes.count == 0)
		conv_buffer_append_text(path, "/");
	while (*text) {
		size_t length = strcspn(text, "/");
		if (length > 1 || (length == 1 && text[0] != '.')) {
			if (path->bytes.count > 0 && *conv_vector_last(&path->bytes) != '/')
				conv_buffer_append_text(path, "/");
			conv_buffer_append(path, text, length);
		}
		text += length + (text[length] == '/');
	}
}

static bool is_absolute(const char *name)
{
	return name[0] == '/' || (name[0] && name[1] == ':');
}

/* libdw has already put the unit's folder before the files that lie directly in it. */
static bool append_path(struct conv_buffer *path, Dwarf_Die *unit, const char *name)
{
	if (!name || strcmp(name, "???") == 0)
		return false;
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (folder && !is_absolute(name) &&
	    !(conv_starts_with(name, folder) && name[strlen(folder)] == '/'))
		append_components(path, folder);
	append_components(path, name);
	return true;
}

/* The number is in the table of the unit that holds the attribute, or of its skeleton. */
static bool append_numbered(struct conv_buffer *path, const struct conv_unit *unit,
			    Dwarf_Attribute *attribute)
{
	Dwarf_Word number;
	if (!attribute || dwarf_formudata(attribute, &number) != 0)
		return false;
	Dwarf_Die holder = unit->die;
	if (!unit->split &&
	    !dwarf_cu_die(attribute->cu, &holder, NULL, NULL, NULL, NULL, NULL, NULL))
		return false;
	Dwarf_Files *files;
	return dwarf_getsrcfiles(&holder, &files, NULL) == 0 &&
	       append_path(path, &holder, dwarf_filesrc(files, number, NULL, NULL));
}

static bool append_declared(struct conv_buffer *path, const struct stack *stack, size_t index)
{
	Dwarf_Attribute attribute;
	const Dwarf_Die *die = &stack->scopes.items[index]->die;
	return append_numbered(path, stack->unit,
			       conv_die_inherited(die, DW_AT_decl_file, &attribute));
}

/* libdw may give a row of discarded code, so its row counts only if ours has the same line. */
static bool append_row_file(struct conv_buffer *path, const struct stack *stack)
{
	struct conv_unit *unit = stack->unit;
	uint64_t end;
	const struct conv_line_row *own =
		conv_line_table_find(&unit->lines, stack->link_addr, &end);
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, stack->link_addr);
	int line;
	return own && row && dwarf_lineno(row, &line) == 0 && (uint32_t)line == own->line &&
	       append_path(path, &unit->die, dwarf_linesrc(row, NULL, NULL));
}

static bool append_current(struct conv_buffer *path, const struct stack *stack, size_t index)
{
	if (index == 0)
		return append_row_file(path, stack);
	Dwarf_Attribute attribute;
	Dwarf_Die *callee = &stack->scopes.items[index - 1]->die;
	return append_numbered(path, stack->unit, dwarf_attr(callee, DW_AT_call_file, &attribute));
}

struct conv_error *conv_debuginfo_function_file(struct conv_debuginfo *debuginfo,
						uint64_t link_addr, size_t depth,
						struct conv_buffer *path)
{
	path->bytes.count = 0;
	CONV_CLEANUP(stack_deinit) struct stack stack = { .link_addr = link_addr };
	CONV_TRY(find_scopes(debuginfo, &stack));
	if (depth >= stack.scopes.count)
		return NULL;
	/* Plain -gline-tables-only leaves declarations out. */
	size_t index = stack.scopes.count - 1 - depth;
	if (!append_declared(path, &stack, index))
		append_current(path, &stack, index);
	return conv_buffer_status(path);
}

struct conv_error *conv_debuginfo_line_file(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					    struct conv_buffer *path)
{
	path->bytes.count = 0;
	CONV_CLEANUP(stack_deinit) struct stack stack = { .link_addr = link_addr };
	CONV_TRY(find_scopes(debuginfo, &stack));
	if (stack.scopes.count > 0 && !append_row_file(path, &stack))
		append_declared(path, &stack, 0);
	return conv_buffer_status(path);
}
