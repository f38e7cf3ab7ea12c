#include "common/fixed_text.h"

enum {
	NAME_SIZE_MAX = PIPE_BUF / 4
};

static void add_byte(struct fixed_text *text, char byte)
{
	if (text->size + 1 < sizeof(text->bytes))
		text->bytes[text->size++] = byte;
}

void fixed_text_add(struct fixed_text *text, const char *more)
{
	for (; *more; more++)
		add_byte(text, *more);
}

void fixed_text_add_number(struct fixed_text *text, uint64_t number)
{
	if (number >= 10)
		fixed_text_add_number(text, number / 10);
	add_byte(text, (char)('0' + number % 10));
}

void fixed_text_add_name(struct fixed_text *text, const char *name)
{
	static const char digits[] = "0123456789abcdef";
	for (size_t end = text->size + NAME_SIZE_MAX; *name && text->size < end; name++) {
		unsigned char byte = (unsigned char)*name;
		char escape[] = { '\\', 'x', digits[byte >> 4], digits[byte & 15], '\0' };
		if (byte >= ' ' && byte <= '~')
			add_byte(text, *name);
		else
			fixed_text_add(text, escape);
	}
}

void fixed_text_add_json(struct fixed_text *text, const char *more)
{
	add_byte(text, '"');
	for (; *more; more++) {
		if (*more == '"' || *more == '\\')
			add_byte(text, '\\');
		add_byte(text, *more);
	}
	add_byte(text, '"');
}
