#include "base/markup.h"

#include <stdio.h>

#include "base/util.h"

/* The byte after this one is plain. */
#define ESCAPE '\a'

char *conv_markup_format(const char *format, va_list arguments)
{
	va_list copy;
	va_copy(copy, arguments);
	char *formatted;
	int size = vasprintf(&formatted, format, copy);
	va_end(copy);
	CONV_AUTO_FREE char *text = size < 0 ? NULL : formatted;
	CONV_AUTO_FREE char *start = calloc(strlen(format) + 1, 1);
	char *markup = text && start ? calloc((size_t)size + 1, 2) : NULL;
	/* The length of what each start of the format prints tells which bytes an argument gave. */
	for (size_t used = 0, taken = 0, put = 0; markup && format[used];) {
		const char *piece = format + used;
		bool is_ours = *piece != '%' || strncmp(piece, "%-s", 3) == 0;
		used += *piece == '%' ? 2 + strcspn(piece + 1, "%cdefgiopsuxX")
				      : strcspn(piece, "%");
		va_copy(copy, arguments);
		int end = vsnprintf(NULL, 0, memcpy(start, format, used), copy);
		va_end(copy);
		for (; (int)taken < end; markup[put++] = text[taken++]) {
			if (!is_ours &&
			    (text[taken] == ESCAPE || text[taken] == '{' || text[taken] == ';'))
				markup[put++] = ESCAPE;
		}
	}
	return markup;
}

const char *conv_markup_spell(char *markup, void (*spell)(char *marker, size_t length))
{
	const char *remedy = NULL;
	char *plain = markup;
	for (char *next = markup; *next; *plain++ = *next++) {
		if (*next == ESCAPE && next[1])
			next++;
		else if (*next == ';' && next[1] == ' ')
			remedy = plain + strlen("; ");
		else if (*next == '{' && strchr(next, '}'))
			spell(next, strcspn(next, "}") + 1);
	}
	*plain = '\0';
	return remedy;
}
