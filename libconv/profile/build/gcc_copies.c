#include "profile/build/gcc_copies.h"

#include <inttypes.h>

#include "base/buffer.h"

/* What the branches to some code have shown. */
enum {
	MAY_BE_PART = 1,
	IS_NO_PART = 2,
};

void conv_gcc_copies_deinit(struct conv_gcc_copies *copies)
{
	conv_strings_deinit(&copies->names);
	conv_vector_deinit(&copies->all);
	conv_vector_deinit(&copies->origins);
	conv_path_finder_deinit(&copies->finder);
	conv_strings_deinit(&copies->paths);
	conv_table_deinit(&copies->by_start);
	conv_table_deinit(&copies->part_evidence);
	conv_arena_deinit(&copies->arena);
}

bool conv_gcc_is_part(const char *copy)
{
	return strstr(copy, ".part.") != NULL;
}

static bool is_symbol_of(const char *symbol, const char *function)
{
	size_t length = strlen(function);
	return strncmp(symbol, function, length) == 0 &&
	       (symbol[length] == '\0' || symbol[length] == '.');
}

const char *conv_gcc_symbol_of(const struct conv_image *image,
			       const struct conv_function_range *range)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	const char *best = NULL;
	size_t end = conv_image_symbol_from(image, range->start + 1);
	for (size_t i = conv_image_symbol_from(image, range->start); i < end; i++) {
		const struct conv_symbol *symbol = &symbols->items[i];
		if (!conv_symbol_fits(symbol->name, range))
			continue;
		if (is_symbol_of(symbol->name, range->function->name))
			return symbol->name;
		if (!best || strcmp(symbol->name, best) > 0)
			best = symbol->name;
	}
	return best;
}

/* Neither the cold blocks of a function nor an alias are a copy of their own. */
static size_t copy_name_length(const char *symbol)
{
	const char *suffix = strstr(symbol + 1, ".cold");
	if (!suffix)
		suffix = strstr(symbol + 1, ".localalias");
	return suffix ? (size_t)(suffix - symbol) : strlen(symbol);
}

/* NULL if out of memory. */
static struct conv_function *copy_named(struct conv_gcc_copies *copies, const char *text,
					struct conv_gcc_origin origin)
{
	const char *name = conv_strings_intern(&copies->names, text, strlen(text));
	if (!name)
		return NULL;
	size_t number = conv_strings_number(name);
	if (number < copies->all.count)
		return copies->all.items[number];
	struct conv_function *copy = conv_arena_allocate(&copies->arena, sizeof(*copy));
	if (!copy || !conv_vector_push(&copies->origins, origin) ||
	    !conv_vector_push(&copies->all, copy))
		return NULL;
	*copy = (struct conv_function){ .name = name, .number = number };
	return copy;
}

struct conv_gcc_origin conv_gcc_origin_of(const struct conv_gcc_copies *copies, const char *copy)
{
	const char *name = conv_strings_find(&copies->names, copy, strlen(copy));
	return name ? copies->origins.items[conv_strings_number(name)]
		    : (struct conv_gcc_origin){ "", copy };
}

static struct conv_error *find_file(struct conv_gcc_copies *copies, uint64_t link_addr,
				    const char **ret)
{
	copies->finder.debuginfo = copies->debuginfo;
	copies->finder.paths = &copies->paths;
	const char *path;
	CONV_TRY(conv_find_function_file(&copies->finder, link_addr, 0, &path));
	const char *file = path ? conv_file_name(path) : "";
	*ret = conv_strings_intern(&copies->paths, file, strlen(file));
	return *ret ? NULL : conv_error_no_memory();
}

/* Copies without a symbol, or of different files, are kept apart by suffixes like gcc's own. */
static struct conv_error *copy_entered_by(struct conv_gcc_copies *copies,
					  const struct conv_function_range *range,
					  const struct conv_function **ret)
{
	CONV_AUTO_BUFFER struct conv_buffer name = { 0 };
	const char *symbol = conv_gcc_symbol_of(copies->image, range);
	bool is_part = conv_table_get(&copies->part_evidence, range->start) == MAY_BE_PART;
	if (symbol)
		conv_buffer_append(&name, symbol, copy_name_length(symbol));
	else
		conv_buffer_format(&name, "%s.%s.%" PRIu64, range->function->name,
				   is_part ? "part" : "constprop", range->start);
	struct conv_gcc_origin origin = { "", range->function->name };
	if (copies->tells_files_apart) {
		CONV_TRY(find_file(copies, range->start, &origin.file));
		conv_buffer_format(&name, ".lto_priv.%" PRIu32, conv_strings_number(origin.file));
	}
	const char *text = conv_buffer_text(&name);
	*ret = name.failed ? NULL : copy_named(copies, text, origin);
	return *ret ? NULL : conv_error_no_memory();
}

struct conv_error *conv_gcc_copy_at(struct conv_gcc_copies *copies, uint64_t link_addr,
				    const struct conv_function **ret)
{
	*ret = NULL;
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(copies->debuginfo, link_addr, &range));
	if (!range)
		return NULL;
	uint64_t position = conv_table_get(&copies->by_start, range->start);
	if (position > 0) {
		*ret = copies->all.items[position - 1];
		return NULL;
	}
	const struct conv_function_range *first;
	CONV_TRY(conv_debuginfo_range_at(copies->debuginfo, range->entry, &first));
	CONV_TRY(copy_entered_by(copies, first ? first : range, ret));
	if (!conv_table_set(&copies->by_start, range->start, (*ret)->number + 1))
		return conv_error_no_memory();
	return NULL;
}

/* A part that was inlined again looks like a call from the function's own declaration. */
static bool is_own_part(const struct conv_frame *caller, const struct conv_frame *callee)
{
	return (caller->line == caller->declaration_line || caller->line == 0) &&
	       caller->declaration_line == callee->declaration_line &&
	       strcmp(caller->function, callee->function) == 0;
}

struct conv_error *conv_gcc_adapt_frames(struct conv_gcc_copies *copies, uint64_t link_addr,
					 struct conv_frames *frames)
{
	size_t kept = 0;
	conv_vector_for_each(frame, frames) {
		if (copies->dialect.discriminators == CONV_GCC_IGNORES_DISCRIMINATORS)
			frame->discriminator = 0;
		if (kept > 0 && is_own_part(&frames->items[kept - 1], frame))
			kept--;
		frames->items[kept++] = *frame;
	}
	frames->count = kept;

	const struct conv_function *copy;
	CONV_TRY(conv_gcc_copy_at(copies, link_addr, &copy));
	if (copy && kept > 0)
		frames->items[0].function = copy->name;
	return NULL;
}

/* Gives NULL unless a copy begins at the address. */
static struct conv_error *copy_from(struct conv_gcc_copies *copies, uint64_t link_addr,
				    const struct conv_function **ret)
{
	*ret = NULL;
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(copies->debuginfo, link_addr, &range));
	if (!range || range->start != link_addr || range->entry != link_addr)
		return NULL;
	return conv_gcc_copy_at(copies, link_addr, ret);
}

static struct conv_error *add_call(struct conv_gcc_copies *copies, struct conv_call call,
				   struct conv_calls *calls)
{
	const struct conv_code_insn *insn = NULL;
	if (!call.branch.external)
		CONV_TRY(conv_code_map_insn_over(copies->code, call.branch.source, &insn));
	if (insn && insn->decoded.has_target) {
		const struct conv_function *caller;
		CONV_TRY(conv_gcc_copy_at(copies, call.branch.source, &caller));
		/* gcc takes the head count for the number of calls, which a loop does not raise. */
		if (caller == call.callee && insn->decoded.kind != CONV_INSN_CALL)
			return NULL;
		/* It would pass for a target of an indirect call on the same line. */
		call.branch.external =
			copies->dialect.discriminators == CONV_GCC_IGNORES_DISCRIMINATORS &&
			!conv_gcc_is_part(call.callee->name);
	}
	return conv_vector_push(calls, call) ? NULL : conv_error_no_memory();
}

/*
 * The debug info describes a part like any copy. What sets it apart is that only the beginning of
 * its own function calls it, be that inlined or not. Its own body never does.
 */
static struct conv_error *weigh_branch(struct conv_gcc_copies *copies,
				       const struct conv_flow_branch *branch,
				       struct conv_frames *frames)
{
	const struct conv_function_range *callee;
	CONV_TRY(conv_debuginfo_range_at(copies->debuginfo, branch->target, &callee));
	if (!callee || callee->entry != branch->target || conv_gcc_symbol_of(copies->image, callee))
		return NULL;
	const struct conv_function_range *caller = NULL;
	const struct conv_code_insn *insn = NULL;
	if (!branch->external) {
		CONV_TRY(conv_debuginfo_range_at(copies->debuginfo, branch->source, &caller));
		CONV_TRY(conv_debuginfo_frames(copies->debuginfo, branch->source, frames));
		CONV_TRY(conv_code_map_insn_over(copies->code, branch->source, &insn));
	}
	uint64_t evidence = IS_NO_PART;
	if (caller && insn && insn->decoded.has_target && frames->count > 0) {
		bool is_within = caller->entry == callee->entry;
		if (is_within && (insn->decoded.kind != CONV_INSN_CALL || frames->count > 1))
			return NULL;
		if (!is_within &&
		    strcmp(conv_vector_last(frames)->function, callee->function->name) == 0)
			evidence = MAY_BE_PART;
	}
	evidence |= conv_table_get(&copies->part_evidence, callee->entry);
	return conv_table_set(&copies->part_evidence, callee->entry, evidence)
		       ? NULL
		       : conv_error_no_memory();
}

struct conv_error *conv_gcc_find_calls(struct conv_gcc_copies *copies, const struct conv_flow *flow,
				       struct conv_calls *calls)
{
	CONV_AUTO_VECTOR struct conv_frames frames = { 0 };
	conv_vector_for_each(branch, &flow->branches)
		CONV_TRY(weigh_branch(copies, branch, &frames));
	conv_vector_for_each(branch, &flow->branches) {
		struct conv_call call = { .branch = *branch };
		CONV_TRY(copy_from(copies, branch->target, &call.callee));
		if (call.callee)
			CONV_TRY(add_call(copies, call, calls));
	}
	return NULL;
}
