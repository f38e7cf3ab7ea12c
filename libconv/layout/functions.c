#include "layout/functions.h"

#include "base/strings.h"

void conv_linked_functions_deinit(struct conv_linked_functions *functions)
{
	conv_vector_deinit(&functions->all);
	free((void *)functions->names);
}

bool conv_is_one_word(const char *text)
{
	for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
		if (*next <= ' ' || *next == 0x7f)
			return false;
	}
	return *text != '\0';
}

/* Of the symbols at one address, those with a size name the function, and the others are marks. */
static struct conv_linked_function describe(const struct conv_symbol *symbols, size_t count,
					    const char **names)
{
	uint32_t size = 0;
	for (size_t i = 0; i < count; i++)
		size = CONV_MAX(size, symbols[i].function_size);
	struct conv_linked_function function = {
		.start = symbols->link_addr,
		.end = conv_saturating_add(symbols->link_addr, size),
		.names = names,
	};
	size_t found = 0;
	for (size_t i = 0; i < count; i++) {
		if ((symbols[i].function_size > 0 || size == 0) && symbols[i].name[0])
			names[found++] = symbols[i].name;
	}
	conv_sort((void *)names, found, sizeof(*names), conv_compare_strings);
	/* The linker may have folded the copies of a static function that a header defines. */
	for (size_t i = 0; i < found; i++) {
		if (i == 0 || strcmp(names[i], names[function.name_count - 1]) != 0)
			names[function.name_count++] = names[i];
	}
	return function;
}

struct conv_error *conv_linked_functions_read(struct conv_linked_functions *functions,
					      const struct conv_image *image)
{
	const struct conv_symbols *symbols = conv_image_symbols(image);
	functions->names = (const char **)calloc(symbols->count + 1, sizeof(*functions->names));
	if (!functions->names)
		return conv_error_no_memory();
	uint64_t sized_end = 0;
	for (size_t first = 0, end = 0; first < symbols->count; first = end) {
		uint64_t start = symbols->items[first].link_addr;
		while (end < symbols->count && symbols->items[end].link_addr == start)
			end++;
		struct conv_linked_function function =
			describe(&symbols->items[first], end - first, &functions->names[first]);
		const struct conv_code_section *section = conv_image_section_at(image, start);
		if (function.name_count == 0 || start < sized_end || !section ||
		    section->holds_stubs)
			continue;
		/* Assembly and Windows binaries give no sizes. Such code ends where the next
		 * begins. */
		sized_end = function.end;
		if (function.end == start)
			function.end = section->link_addr + section->size;
		function.whole = (uint32_t)functions->all.count;
		if (!conv_vector_push(&functions->all, function))
			return conv_error_no_memory();
	}
	conv_vector_for_each(function, &functions->all) {
		if (function != conv_vector_last(&functions->all))
			function->end = CONV_MIN(function->end, function[1].start);
		function->placed_size = function->end - function->start;
	}
	return NULL;
}

static bool ends_before(const void *item, const void *link_addr)
{
	return ((const struct conv_linked_function *)item)->end <= *(const uint64_t *)link_addr;
}

struct conv_linked_function *conv_linked_function_at(const struct conv_linked_functions *functions,
						     uint64_t link_addr)
{
	size_t index = conv_vector_partition(&functions->all, ends_before, &link_addr);
	if (index == functions->all.count || functions->all.items[index].start > link_addr)
		return NULL;
	return &functions->all.items[index];
}
