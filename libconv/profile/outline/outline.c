#include "profile/outline/outline.h"

#include "profile/name_table.h"

/* A real last line that is taken for line 0 only goes unchecked. */
enum {
	GAP_TO_LINE_ZERO = 64
};

void conv_outline_deinit(struct conv_outline *outline)
{
	conv_vector_for_each(function, &outline->functions) {
		conv_vector_deinit(&(*function)->marks);
		conv_vector_deinit(&(*function)->places);
	}
	conv_vector_deinit(&outline->functions);
	conv_table_deinit(&outline->function_by_guid);
	conv_table_deinit(&outline->marks);
	conv_strings_deinit(&outline->names);
	conv_arena_deinit(&outline->arena);
}

struct conv_outline_function *conv_outline_find(const struct conv_outline *outline, uint64_t guid)
{
	uint64_t position = conv_table_get(&outline->function_by_guid, guid);
	return position ? outline->functions.items[position - 1] : NULL;
}

struct conv_outline_function *conv_outline_function(struct conv_outline *outline, uint64_t guid,
						    const char *name)
{
	struct conv_outline_function *function = conv_outline_find(outline, guid);
	if (function)
		return function;
	function = conv_arena_allocate(&outline->arena, sizeof(*function));
	if (!function)
		return NULL;
	function->guid = guid;
	function->name = conv_strings_intern(&outline->names, name, strlen(name));
	function->number = outline->functions.count;
	if (!function->name || !conv_vector_push(&outline->functions, function) ||
	    !conv_table_set(&outline->function_by_guid, guid, outline->functions.count))
		return NULL;
	return function;
}

uint64_t conv_mark_key(uint64_t guid, struct conv_mark mark)
{
	uint64_t place = conv_hash_integer(guid + ((uint64_t)mark.line_offset << 4 | mark.kind));
	return conv_hash_integer(place ^ mark.value);
}

bool conv_outline_add_mark(struct conv_outline *outline, struct conv_outline_function *function,
			   struct conv_mark mark)
{
	/* Such an offset is that of line 0, or of one above the function, wrapped round. */
	if (mark.line_offset > INT16_MAX || conv_outline_has(outline, function->guid, mark))
		return true;
	return conv_table_set(&outline->marks, conv_mark_key(function->guid, mark), 1) &&
	       conv_vector_push(&function->marks, mark);
}

bool conv_outline_add_line(struct conv_outline *outline, struct conv_outline_function *function,
			   struct conv_location location)
{
	struct conv_mark line = { location.line_offset, CONV_MARK_LINE, 0 };
	struct conv_mark part = { location.line_offset, CONV_MARK_DISCRIMINATOR,
				  location.discriminator };
	return conv_outline_add_mark(outline, function, line) &&
	       (location.discriminator == 0 || conv_outline_add_mark(outline, function, part));
}

bool conv_outline_add_call(struct conv_outline *outline, struct conv_outline_function *function,
			   uint32_t line_offset, uint64_t callee_guid)
{
	return conv_outline_add_mark(
		outline, function, (struct conv_mark){ line_offset, CONV_MARK_CALL, callee_guid });
}

struct conv_error *conv_outline_add(struct conv_outline *outline, const struct conv_outline *part)
{
	conv_vector_for_each(source, &part->functions) {
		struct conv_outline_function *function =
			conv_outline_function(outline, (*source)->guid, (*source)->name);
		if (!function)
			return conv_error_no_memory();
		function->shares_name |= (*source)->shares_name;
		function->compiler = CONV_MAX(function->compiler, (*source)->compiler);
		conv_vector_for_each(mark, &(*source)->marks) {
			if (!conv_outline_add_mark(outline, function, *mark))
				return conv_error_no_memory();
		}
	}
	return NULL;
}

static struct conv_location base_of(const struct conv_profile *profile,
				    struct conv_location location)
{
	if (profile->flow_sensitive)
		location.discriminator = conv_flow_sensitive_base(location.discriminator);
	return location;
}

static bool add_lines(struct conv_outline *outline, struct conv_outline_function *function,
		      const struct conv_profile *profile, const struct conv_profile_node *node)
{
	conv_vector_for_each(line, &node->lines) {
		if (!conv_outline_add_line(outline, function, base_of(profile, line->location)))
			return false;
		conv_vector_for_each(target, &line->targets) {
			uint64_t callee = conv_profile_name_hash(profile, target->name);
			if (!conv_outline_add_call(outline, function, line->location.line_offset,
						   callee))
				return false;
		}
	}
	return true;
}

/* NULL if out of memory. */
static struct conv_outline_function *add_node(struct conv_outline *outline,
					      const struct conv_profile *profile,
					      const struct conv_profile_node *node)
{
	uint64_t guid = conv_profile_name_hash(profile, node->name);
	struct conv_outline_function *function = conv_outline_function(outline, guid, node->name);
	if (!function)
		return NULL;
	bool has_lines = !profile->probe_based;
	if (has_lines && !add_lines(outline, function, profile, node))
		return NULL;
	struct conv_mark checksum = { .kind = CONV_MARK_CHECKSUM, .value = node->checksum };
	if (!has_lines && node->checksum != 0 &&
	    !conv_outline_add_mark(outline, function, checksum))
		return NULL;
	conv_vector_for_each(inlinee, &node->inlinees) {
		struct conv_location site = base_of(profile, (*inlinee)->call_site);
		const struct conv_outline_function *callee = add_node(outline, profile, *inlinee);
		if (!callee)
			return NULL;
		if (has_lines &&
		    (!conv_outline_add_line(outline, function, site) ||
		     !conv_outline_add_call(outline, function, site.line_offset, callee->guid)))
			return NULL;
	}
	return function;
}

static int compare_marks(const void *left, const void *right)
{
	const struct conv_mark *a = left;
	const struct conv_mark *b = right;
	if (a->line_offset != b->line_offset)
		return CONV_COMPARE(a->line_offset, b->line_offset);
	return a->kind != b->kind ? CONV_COMPARE(a->kind, b->kind)
				  : CONV_COMPARE(a->value, b->value);
}

void conv_outline_sort_marks(struct conv_outline_function *function)
{
	conv_vector_sort(&function->marks, compare_marks);
}

/*
 * Far down a long file, line 0 wraps round to a smaller offset, and shows only as a lone last line.
 */
static void drop_line_zero(struct conv_outline_function *function)
{
	size_t others = function->marks.count;
	if (others == 0)
		return;
	const struct conv_mark *marks = function->marks.items;
	uint32_t last = marks[others - 1].line_offset;
	while (others > 0 && marks[others - 1].line_offset == last)
		others--;
	if (last > (others > 0 ? marks[others - 1].line_offset : 0) + GAP_TO_LINE_ZERO)
		function->marks.count = others;
}

struct conv_error *conv_outline_profile(struct conv_outline *outline,
					const struct conv_profile *profile)
{
	conv_vector_for_each(function, &profile->functions) {
		if (!add_node(outline, profile, *function))
			return conv_error_no_memory();
	}
	conv_vector_for_each(function, &outline->functions) {
		conv_outline_sort_marks(*function);
		drop_line_zero(*function);
	}
	return NULL;
}
