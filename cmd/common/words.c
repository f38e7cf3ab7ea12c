#include "common/words.h"

#include <stdarg.h>
#include <stdio.h>

void words_deinit(struct words *words)
{
	conv_vector_deinit(&words->all);
	conv_arena_deinit(&words->arena);
}

void words_add(struct words *words, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text;
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	char *word = length < 0 ? NULL : conv_arena_copy_text(&words->arena, text, (size_t)length);
	if (length >= 0)
		free(text);
	if (word && conv_vector_reserve(&words->all, 2) && conv_vector_push(&words->all, word))
		words->all.items[words->all.count] = NULL;
	else
		words->failed = true;
}

void words_add_list(struct words *words, char *const *list)
{
	for (; list && *list; list++)
		words_add(words, "%s", *list);
}

bool words_have(const struct words *words, const char *word)
{
	conv_vector_for_each(each, &words->all) {
		if (strcmp(*each, word) == 0)
			return true;
	}
	return false;
}

void words_quote(const struct words *words, struct conv_buffer *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,./:";
	text->failed |= words->failed;
	conv_vector_for_each(word, &words->all) {
		const char *quote = **word && !(*word)[strspn(*word, plain)] ? "" : "'";
		conv_buffer_format(text, "%s%s", word == words->all.items ? "" : " ", quote);
		for (const char *next = *word; *next; next++)
			conv_buffer_append(text, *next == '\'' ? "'\\''" : next,
					   *next == '\'' ? 4 : 1);
		conv_buffer_append_text(text, quote);
	}
}
