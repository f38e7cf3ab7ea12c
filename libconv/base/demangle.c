#include "base/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	SUBSTITUTIONS_TRACKED = 36 * 36 + 1,
	GROWTH_MAX = 1 << 24,
	NAME_SIZE_MAX = 1 << 16,
	BINDER_DIGITS_MAX = 2,
};

void conv_demangler_deinit(struct conv_demangler *demangler)
{
	conv_buffer_deinit(&demangler->plain);
	conv_buffer_deinit(&demangler->readable);
}

/* The length of the ".__uniq.123" or ".llvm.123" that starts `text`, or 0. */
static size_t numbered_suffix_length(const char *text)
{
	static const char *const markers[] = { ".__uniq.", ".llvm." };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(markers); i++) {
		if (!conv_starts_with(text, markers[i]))
			continue;
		size_t start = strlen(markers[i]);
		size_t end = start + strspn(text + start, "0123456789");
		if (end > start && (text[end] == '\0' || text[end] == '.'))
			return end;
	}
	return 0;
}

/* Other suffixes, such as ".cold", stay: the demangler shows them as clones. */
static void append_without_numbers(struct conv_buffer *plain, const char *symbol)
{
	for (const char *next = symbol; *next;) {
		size_t length = 1 + strcspn(next + 1, ".");
		conv_buffer_append(plain, next, length);
		next += length;
		while ((length = numbered_suffix_length(next)) > 0)
			next += length;
	}
}

/*
 * A substitution ("S_", "S0_", ...) repeats an earlier part, which may hold others. So a short
 * symbol can stand for terabytes, which libiberty may search for a parameter pack without printing.
 */
static bool may_explode(const char *symbol)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	uint16_t uses[SUBSTITUTIONS_TRACKED] = { 0 };
	double growth = 1;
	for (const char *next = strchr(symbol, 'S'); next; next = strchr(next + 1, 'S')) {
		size_t length = 0;
		size_t number = 0;
		for (; length < 2 && next[length + 1] && strchr(digits, next[length + 1]); length++)
			number = number * 36 + (size_t)(strchr(digits, next[length + 1]) - digits);
		if (next[length + 1] != '_')
			continue;
		uint16_t *count = &uses[length > 0 ? number + 1 : 0];
		if (*count > 0)
			growth *= (*count + 1.0) / *count;
		++*count;
	}
	return growth > GROWTH_MAX;
}

/*
 * In Rust, "FG" and "DG" open a number of lifetimes. libiberty counts up to it, even in a part that
 * it does not print.
 */
static bool binds_countless_lifetimes(const char *symbol)
{
	static const char digits[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	for (const char *next = strchr(symbol, 'G'); next; next = strchr(next + 1, 'G')) {
		size_t length = strchr("FD", next[-1]) ? strspn(next + 1, digits) : 0;
		if (length > BINDER_DIGITS_MAX && next[length + 1] == '_')
			return true;
	}
	return false;
}

struct printer {
	struct conv_buffer *text;
	jmp_buf stop;
};

/* libiberty has no other way to be stopped. */
static void print(const char *part, size_t size, void *context)
{
	struct printer *printer = context;
	conv_buffer_append(printer->text, part, size);
	if (printer->text->bytes.count > NAME_SIZE_MAX || printer->text->failed)
		longjmp(printer->stop, 1);
}

static bool demangle_by(typeof(rust_demangle_callback) *language, const char *symbol,
			struct conv_buffer *text)
{
	struct printer printer = { .text = text };
	text->bytes.count = 0;
	if (setjmp(printer.stop) != 0)
		return false;
	return language(symbol, DMGL_PARAMS, print, &printer);
}

static bool demangle(const char *symbol, struct conv_buffer *text)
{
	if (strlen(symbol) > NAME_SIZE_MAX)
		return false;
	if (conv_starts_with(symbol, "_R"))
		return !binds_countless_lifetimes(symbol) &&
		       demangle_by(rust_demangle_callback, symbol, text);
	/* Rust's older names are also valid in C++. */
	return conv_starts_with(symbol, "_Z") &&
	       (demangle_by(rust_demangle_callback, symbol, text) ||
		(!may_explode(symbol) && demangle_by(cplus_demangle_v3_callback, symbol, text)));
}

const char *conv_demangle(struct conv_demangler *demangler, const char *symbol,
			  struct conv_strings *names)
{
	demangler->plain.bytes.count = 0;
	append_without_numbers(&demangler->plain, symbol);
	const char *name = conv_buffer_text(&demangler->plain);
	if (demangle(name, &demangler->readable))
		name = conv_buffer_text(&demangler->readable);
	if (demangler->plain.failed || demangler->readable.failed)
		return NULL;
	return conv_strings_intern(names, name, strlen(name));
}
