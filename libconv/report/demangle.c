#include "report/demangle.h"

#include <dlfcn.h>
#include <errno.h>

enum {
	SUBSTITUTIONS_TRACKED = 36 * 36 + 1,
	GROWTH_MAX = 1 << 24,
	DEMANGLER_LACKS_MEMORY = -1,
};

void conv_demangler_deinit(struct conv_demangler *demangler)
{
	if (demangler->library)
		dlclose(demangler->library);
	conv_buffer_deinit(&demangler->plain);
}

static bool load(struct conv_demangler *demangler)
{
	if (!demangler->tried_loading) {
		demangler->tried_loading = true;
		errno = 0;
		demangler->library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NODELETE);
		if (demangler->library)
			demangler->demangle = (__typeof__(demangler->demangle))dlsym(
				demangler->library, "__cxa_demangle");
		/* Only a library that is not installed may leave names as they are. */
		demangler->plain.failed |= !demangler->demangle && errno == ENOMEM;
	}
	return demangler->demangle != NULL;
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
 * symbol can stand for terabytes, and the demangler cannot be stopped once it has begun.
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

const char *conv_demangle(struct conv_demangler *demangler, const char *symbol,
			  struct conv_strings *names)
{
	demangler->plain.bytes.count = 0;
	append_without_numbers(&demangler->plain, symbol);
	const char *name = conv_buffer_text(&demangler->plain);
	if (demangler->plain.failed)
		return NULL;
	CONV_AUTO_FREE char *demangled = NULL;
	int status = 0;
	if (conv_starts_with(name, "_Z") && !may_explode(name) && load(demangler))
		demangled = demangler->demangle(name, NULL, NULL, &status);
	if (status == DEMANGLER_LACKS_MEMORY || demangler->plain.failed)
		return NULL;
	if (demangled)
		name = demangled;
	return conv_strings_intern(names, name, strlen(name));
}
