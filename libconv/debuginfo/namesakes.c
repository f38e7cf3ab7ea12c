/*
 * Finding every subprogram of a name without reading every unit. The symbol table says where they
 * may be; a needless guess costs only time.
 */
#include "debuginfo/internal.h"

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

/* A user can keep symbols, but cannot help it if gcc's names for constructors match none. */
static struct conv_error *read_every_unit(struct conv_debuginfo *debuginfo,
					  struct conv_function_range unmatched)
{
	const struct conv_functions *all;
	if (conv_image_symbol_from(debuginfo->image, unmatched.start) ==
	    conv_image_symbol_from(debuginfo->image, unmatched.end))
		return conv_debuginfo_functions_without_symbols(debuginfo, &all);
	return conv_debuginfo_all_functions(debuginfo, &all);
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
	conv_vector_for_each(function, functions) {
		bool found;
		CONV_TRY(check_range(debuginfo, &search, (*function)->ranges.items[0], &found));
		if (!found)
			return read_every_unit(debuginfo, (*function)->ranges.items[0]);
	}
	conv_vector_for_each(symbol, conv_image_symbols(debuginfo->image)) {
		if (is_candidate(&search, symbol))
			CONV_TRY(read_candidate(debuginfo, &search, symbol));
	}
	return NULL;
}
