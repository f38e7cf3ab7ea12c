/*
 * How far the symbol table can be believed, and functions that only it describes. Pseudo probes
 * need no more than that.
 */
#include "binary/debuginfo/internal.h"

#include <ctype.h>

size_t conv_symbol_function_length(const char *symbol)
{
	static const char *const suffixes[] = { ".llvm.", ".part.",  ".__part.", ".cold",
						".warm",  ".resume", ".destroy", ".cleanup" };
	size_t length = strlen(symbol);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(suffixes); i++) {
		const char *found = strstr(symbol, suffixes[i]);
		if (found && found > symbol)
			length = CONV_MIN(length, (size_t)(found - symbol));
	}
	return length;
}

/* gcc's debug info may say C4 or D4 for a constructor or destructor that is called C2 or D0. */
static bool differ_in_one_digit(const char *a, const char *b, size_t length)
{
	size_t same = 0;
	while (same < length && a[same] == b[same])
		same++;
	return same == length || (b[same] == '4' && isdigit((unsigned char)a[same]) &&
				  memcmp(a + same + 1, b + same + 1, length - same - 1) == 0);
}

bool conv_symbol_fits(const char *symbol, const struct conv_function_range *range)
{
	const char *name = range->function->name;
	size_t length = strcspn(name + 1, ".") + 1;
	if (symbol[0] && strcspn(symbol + 1, ".") + 1 == length &&
	    differ_in_one_digit(symbol, name, length))
		return true;
	/* gcc gives a C++ function that is local to its file only its source name. */
	return range->producer.kind == CONV_PRODUCER_GCC && conv_starts_with(symbol, "_Z") &&
	       !conv_starts_with(name, "_Z");
}

const struct conv_symbol *conv_fitting_symbol(const struct conv_image *image,
					      const struct conv_function_range *range)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	for (size_t i = conv_image_symbol_from(image, range->start);
	     i < symbols->count && symbols->items[i].link_addr == range->start; i++) {
		if (conv_symbol_fits(symbols->items[i].name, range))
			return &symbols->items[i];
	}
	return NULL;
}

static const struct conv_symbol *symbol_over(const struct conv_image *image, uint64_t link_addr)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	size_t after = conv_image_symbol_from(image, conv_saturating_add(link_addr, 1));
	if (after == 0)
		return NULL;
	size_t first = conv_image_symbol_from(image, symbols->items[after - 1].link_addr);
	for (size_t i = first; i < after; i++) {
		if (link_addr - symbols->items[i].link_addr < symbols->items[i].function_size)
			return &symbols->items[i];
	}
	return NULL;
}

bool conv_has_symbol_at(const struct conv_image *image, uint64_t link_addr, const char *name)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	for (size_t i = conv_image_symbol_from(image, link_addr);
	     i < symbols->count && symbols->items[i].link_addr == link_addr; i++) {
		if (strcmp(symbols->items[i].name, name) == 0)
			return true;
	}
	return false;
}

enum conv_testimony conv_symbols_on(const struct conv_image *image, struct conv_span range)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	bool overlaps = symbol_over(image, range.start) != NULL;
	for (size_t i = conv_image_symbol_from(image, range.start);
	     i < symbols->count && symbols->items[i].link_addr < range.end; i++) {
		const struct conv_symbol *symbol = &symbols->items[i];
		if (symbol->link_addr == range.start &&
		    symbol->function_size == range.end - range.start)
			return CONV_SYMBOLS_CONFIRM;
		overlaps |= symbol->function_size > 0;
	}
	return overlaps ? CONV_SYMBOLS_CONTRADICT : CONV_SYMBOLS_SILENT;
}

struct conv_error *conv_symbol_range_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					const struct conv_function_range **ret)
{
	const struct conv_symbol *symbol = symbol_over(debuginfo->image, link_addr);
	if (!symbol)
		return NULL;
	uint64_t position = conv_table_get(&debuginfo->symbol_range_by_start, symbol->link_addr);
	if (position > 0) {
		*ret = debuginfo->symbol_ranges.items[position - 1];
		return NULL;
	}

	/* A symbol in the middle of a described function is none. */
	struct conv_stretch stretch;
	CONV_TRY(conv_debuginfo_stretch_at(debuginfo, symbol->link_addr, &stretch));
	if (stretch.is_compiled && stretch.first_insn != symbol->link_addr)
		return NULL;

	struct conv_function_range *range = conv_arena_allocate(&debuginfo->arena, sizeof(*range));
	struct conv_function *function = conv_function_named(
		debuginfo, symbol->name, conv_symbol_function_length(symbol->name));
	if (!range || !function)
		return conv_error_no_memory();
	uint64_t end = conv_saturating_add(symbol->link_addr, symbol->function_size);
	*range = (struct conv_function_range){
		.start = symbol->link_addr,
		.end = end,
		.function = function,
		.entry = symbol->link_addr,
		.name = symbol->name,
	};
	if (!conv_vector_push(&function->ranges, *range) ||
	    !conv_vector_push(&debuginfo->symbol_ranges, range) ||
	    !conv_table_set(&debuginfo->symbol_range_by_start, symbol->link_addr,
			    debuginfo->symbol_ranges.count))
		return conv_error_no_memory();
	*ret = range;
	return NULL;
}

struct conv_error *conv_add_symbol_functions(struct conv_debuginfo *debuginfo)
{
	conv_vector_for_each(symbol, conv_image_symbols(debuginfo->image)) {
		const struct conv_function_range *range;
		CONV_TRY(conv_debuginfo_range_at(debuginfo, symbol->link_addr, &range));
	}
	return NULL;
}
