#include "common/fixed_text.h"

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
