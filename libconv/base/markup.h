/*
 * Markup is the text of a message in which our own words stay apart from those of input. In our
 * own, "{debug_binary}" is an option, and the last "; " begins the remedy.
 */
#ifndef CONV_BASE_MARKUP_H
#define CONV_BASE_MARKUP_H

#include <stdarg.h>
#include <stddef.h>

/* Arguments are plain text, except that "%-s" takes markup. NULL if out of memory. */
__attribute__((format(printf, 1, 0))) char *conv_markup_format(const char *format,
							       va_list arguments);

/* Makes it plain, in place. `spell` overwrites each option with its braces. Gives the remedy, or
 * NULL. */
const char *conv_markup_spell(char *markup, void (*spell)(char *marker, size_t length));

#endif
