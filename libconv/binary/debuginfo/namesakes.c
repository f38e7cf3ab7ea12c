/*
 * Finding every subprogram of a name without reading every unit. The symbol table says where they
 * may be; a needless guess costs only time.
 */
#include "binary/debuginfo/internal.h"

#include <ctype.h>

struct search {
	/* Names up to the first dot, where the suffixes of clones and split parts begin. */
	struct conv_strings stems;
	/* gcc gives local C++ functions their source names, which their symbols hold mangled. */
	struct conv_strings identifiers;
	bool call_operators;
	bool any_local_function;
};

static void search_deinit(struct search *search)
{
	conv_strings_deinit(&search->stems);
	conv_strings_deinit(&search->identifiers);
}

static size_t stem_length(const char *name)
{
	return strcspn(name, ".");
}

static bool is_mangled(const char *name)
{
	return conv_starts_with(name, "_Z");
}

/* False if out of memory. */
static bool search_for(struct search *search, const char *name)
{
	if (!conv_strings_intern(&search->stems, name, stem_length(name)))
		return false;
	if (is_mangled(name))
		return true;
	if (name[0] == '~')
		name++;
	size_t length = 0;
	while (isalnum((unsigned char)name[length]) || name[length] == '_')
		length++;

	if (conv_starts_with(name, "operator()"))
		search->call_operators = true;
	else if (length == 0 ||
		 (length == strlen("operator") && conv_starts_with(name, "operator")))
		search->any_local_function = true;
	else
		return conv_strings_intern(&search->identifiers, name, length) != NULL;
	return true;
}

/* A mangled identifier follows its length. Trying every digit spares parsing the rest. */
static bool holds_identifier(const struct search *search, const char *mangled)
{
	const char *end = mangled + strlen(mangled);
	for (const char *next = mangled; next < end; next++) {
		if (*next < '1' || *next > '9')
			continue;
		char *identifier;
		size_t length = strtoul(next, &identifier, 10);
		if (length <= (size_t)(end - identifier) &&
		    conv_strings_find(&search->identifiers, identifier, length))
			return true;
	}
	return false;
}

static bool has_wanted_stem(const struct search *search, const struct conv_symbol *symbol)
{
	return conv_strings_find(&search->stems, symbol->name, stem_length(symbol->name)) != NULL;
}

static bool is_candidate(const struct search *search, const struct conv_symbol *symbol)
{
	if (has_wanted_stem(search, symbol))
		return true;
	if (!symbol->local || !is_mangled(symbol->name))
		return false;
	return search->any_local_function ||
	       (search->call_operators && strstr(symbol->name, "cl")) ||
	       holds_identifier(search, symbol->name);
}

static bool span_is_before(const void *item, const void *link_addr)
{
	const struct conv_span *span = item;
	return span->start < *(const uint64_t *)link_addr;
}

/* Reads every unit that has its own description of a function that the linker merged. */
static struct conv_error *read_copies(struct conv_debuginfo *debuginfo, uint64_t link_addr)
{
	const struct conv_spans *ranges = &debuginfo->unit_ranges;
	for (size_t i = conv_vector_partition(ranges, span_is_before, &link_addr);
	     i < ranges->count && ranges->items[i].start == link_addr; i++)
		CONV_TRY(conv_unit_read_scopes(debuginfo,
					       &debuginfo->units.items[ranges->items[i].owner]));
	return NULL;
}

/* Tells whether the search leads to a range that is already known, as it must to be trusted. */
static struct conv_error *check_range(struct conv_debuginfo *debuginfo, const struct search *search,
				      struct conv_function_range range, bool *found)
{
	const struct conv_symbols *symbols = conv_image_symbols(debuginfo->image);
	*found = false;
	for (size_t i = conv_image_symbol_from(debuginfo->image, range.start);
	     i < symbols->count && symbols->items[i].link_addr == range.start; i++) {
		*found = *found || is_candidate(search, &symbols->items[i]);
		if (strcmp(symbols->items[i].name, range.function->name) == 0)
			return NULL;
	}
	/* With no symbol of its name, the number of its ranges decides whether it has an entry. */
	return read_copies(debuginfo, range.start);
}

static struct conv_error *read_candidate(struct conv_debuginfo *debuginfo,
					 const struct search *search,
					 const struct conv_symbol *symbol)
{
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(debuginfo, symbol->link_addr, &range));
	if (!range || !has_wanted_stem(search, symbol) ||
	    strncmp(range->function->name, symbol->name, stem_length(symbol->name)) == 0)
		return NULL;
	/* It was folded into a function of another name. */
	return read_copies(debuginfo, symbol->link_addr);
}

/*
 * A namesake that never ran adds only lines of count 0, which are not worth reading much debug info
 * for. Probes are placed by the order of namesakes, so they need them all.
 */
static bool may_read_every_unit(const struct conv_debuginfo *debuginfo)
{
	size_t size = 0;
	conv_vector_for_each(section, &debuginfo->data.sections)
		size += section->size;
	return debuginfo->options.takes_symbols || size / CONV_MEBIBYTE < CONV_HEAVY_MEBIBYTES;
}

/* Whether the space from one function's end to the next one's start can be for alignment. */
static bool is_padding(uint64_t end, uint64_t next)
{
	enum {
		ALIGNMENT_MAX = 4096
	};
	return next <= end || next - end < CONV_MIN(next & -next, (uint64_t)ALIGNMENT_MAX);
}

/* A symbol without a size is taken to reach to the next one. */
static bool has_unnamed_code(const struct conv_image *image, const struct conv_span *span)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	size_t end = conv_image_symbol_from(image, span->end);
	uint64_t named_end = span->start;
	bool is_open = false;
	for (size_t i = conv_image_symbol_from(image, span->start); i < end; i++) {
		const struct conv_symbol *symbol = &symbols->items[i];
		if (!is_open && !is_padding(named_end, symbol->link_addr))
			return true;
		named_end = CONV_MAX(named_end, symbol->link_addr + symbol->function_size);
		is_open = named_end == symbol->link_addr;
	}
	return !is_open && !is_padding(named_end, span->end);
}

/* `strip -x` leaves no other trace of a static function that is named like a global one. */
static struct conv_error *read_units_with_unnamed_code(struct conv_debuginfo *debuginfo)
{
	if (debuginfo->unnamed_code_read)
		return NULL;
	debuginfo->unnamed_code_read = true;
	conv_vector_for_each(span, &debuginfo->function_units) {
		if (has_unnamed_code(debuginfo->image, span))
			CONV_TRY(conv_unit_read_scopes(debuginfo,
						       &debuginfo->units.items[span->owner]));
	}
	return NULL;
}

struct conv_error *conv_debuginfo_complete(struct conv_debuginfo *debuginfo,
					   const struct conv_functions *functions)
{
	if (functions->count == 0)
		return NULL;
	CONV_CLEANUP(search_deinit) struct search search = { 0 };
	conv_vector_for_each(function, functions) {
		if (!search_for(&search, (*function)->name))
			return conv_error_no_memory();
	}
	const struct conv_functions *all;
	bool is_affordable = may_read_every_unit(debuginfo);
	conv_vector_for_each(function, functions) {
		struct conv_function_range range = (*function)->ranges.items[0];
		bool found;
		CONV_TRY(check_range(debuginfo, &search, range, &found));
		/* A symbol that fits and is not found is that of one of gcc's constructors. */
		if (!found && (is_affordable || conv_fitting_symbol(debuginfo->image, &range)))
			return conv_debuginfo_all_functions(debuginfo, &all);
	}
	conv_vector_for_each(symbol, conv_image_symbols(debuginfo->image)) {
		if (is_candidate(&search, symbol))
			CONV_TRY(read_candidate(debuginfo, &search, symbol));
	}
	return is_affordable ? read_units_with_unnamed_code(debuginfo) : NULL;
}
