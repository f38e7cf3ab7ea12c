#include "analysis/report/listing.h"

struct lister {
	struct conv_listing *listing;
	const struct conv_hot_function *function;
	const struct conv_source_file *file; /* NULL if unknown */
	uint64_t next_line;		     /* the first that may still be added */
};

static struct conv_error *add_row(struct lister *lister, struct conv_hot_line place)
{
	struct conv_listing_row row = { place, conv_source_line(lister->file, place.line) };
	lister->next_line = CONV_MAX(lister->next_line, place.line + UINT64_C(1));
	return conv_vector_push(lister->listing, row) ? NULL : conv_error_no_memory();
}

/* `end` is exclusive. */
static struct conv_error *add_plain_rows(struct lister *lister, uint64_t start, uint64_t end)
{
	const struct conv_hot_function *function = lister->function;
	for (uint64_t line = CONV_MAX(start, lister->next_line);
	     line < end && conv_source_line(lister->file, line); line++) {
		struct conv_hot_line place = { .function = function,
					       .offset = (uint32_t)line - function->line,
					       .line = (uint32_t)line };
		CONV_TRY(add_row(lister, place));
	}
	return NULL;
}

/* Debug info does not say where a function ends. A brace at its own indentation does. */
static bool goes_on_after(const struct lister *lister, uint64_t line)
{
	const char *text = conv_source_line(lister->file, line);
	const char *declaration = conv_source_line(lister->file, lister->function->line);
	size_t indentation = declaration ? strspn(declaration, " \t") : 0;
	return text && (strspn(text, " \t") > indentation || !strchr(text, '}'));
}

struct conv_error *conv_list_function(struct conv_listing *listing,
				      const struct conv_hot_function *function,
				      struct conv_source_files *files, uint32_t context)
{
	listing->count = 0;
	struct lister lister = { listing, function, .next_line = CONV_MAX(function->line, 1) };
	if (function->file)
		CONV_TRY(conv_source_file(files, function->file, &lister.file));

	uint64_t previous = function->line;
	for (size_t i = 0; i < function->line_count; i++) {
		uint64_t line = function->lines[i].line;
		if (previous > 0)
			CONV_TRY(add_plain_rows(&lister, previous,
						CONV_MIN(previous + context + 1, line)));
		CONV_TRY(add_plain_rows(&lister, line - CONV_MIN(line, context), line));
		CONV_TRY(add_row(&lister, function->lines[i]));
		previous = line;
	}
	for (uint64_t line = previous; line < previous + context && goes_on_after(&lister, line);
	     line++)
		CONV_TRY(add_plain_rows(&lister, line + 1, line + 2));
	return NULL;
}
