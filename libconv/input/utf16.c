/* UTF-16, which PowerShell writes for `>`, as UTF-8. A byte order mark is passed on. */
#include "input/codec.h"

enum {
	BYTE_ORDER_MARK = 0xfeff,
	HIGH_SURROGATES = 0xd800,
	LOW_SURROGATES = 0xdc00,
	SURROGATE_MASK = 0xfc00,
	UNITS_EXAMINED = 64
};

static uint32_t read_unit(struct conv_cursor *input, bool is_big_endian)
{
	uint16_t unit = conv_cursor_u16(input);
	return is_big_endian ? __builtin_bswap16(unit) : unit;
}

/* Without a mark, the sign is a start that is nearly all ASCII. */
static bool has_byte_order(struct conv_cursor head, bool is_big_endian)
{
	size_t count = CONV_MIN(head.left / 2, (size_t)UNITS_EXAMINED);
	size_t ascii = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t unit = read_unit(&head, is_big_endian);
		if (i == 0 && unit == BYTE_ORDER_MARK)
			return true;
		if (unit < '\t')
			return false;
		ascii += unit <= '~';
	}
	return 4 * ascii > 3 * count;
}

static bool utf16_recognises(struct conv_cursor head)
{
	return has_byte_order(head, false) || has_byte_order(head, true);
}

static void *utf16_create(struct conv_cursor head)
{
	bool *is_big_endian = malloc(sizeof(*is_big_endian));
	if (is_big_endian)
		*is_big_endian = !has_byte_order(head, false);
	return is_big_endian;
}

/* Windows allows a lone surrogate in a file's name, so one is kept like any other character. */
static uint32_t read_character(struct conv_cursor *input, bool is_big_endian)
{
	uint32_t first = read_unit(input, is_big_endian);
	if ((first & SURROGATE_MASK) != HIGH_SURROGATES)
		return first;
	struct conv_cursor rest = *input;
	uint32_t second = read_unit(&rest, is_big_endian);
	if (!rest.overrun && (second & SURROGATE_MASK) != LOW_SURROGATES)
		return first;
	*input = rest;
	return 0x10000 + ((first - HIGH_SURROGATES) << 10) + (second - LOW_SURROGATES);
}

static size_t write_utf8(uint32_t character, uint8_t *bytes)
{
	static const uint8_t lead_of_size[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
	size_t size = 1 + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	for (size_t i = size - 1; i > 0; i--) {
		bytes[i] = 0x80 | (character & 0x3f);
		character >>= 6;
	}
	bytes[0] = lead_of_size[size] | (uint8_t)character;
	return size;
}

static const char *utf16_step(void *state, struct conv_codec_step *step)
{
	const bool *is_big_endian = state;
	while (step->capacity - step->size >= CONV_CODEC_UNIT) {
		struct conv_cursor rest = step->input;
		uint32_t character = read_character(&rest, *is_big_endian);
		if (rest.overrun)
			break;
		step->input = rest;
		step->size += write_utf8(character, step->output + step->size);
	}
	step->is_whole = step->input.left == 0;
	return NULL;
}

const struct conv_codec conv_utf16_codec = {
	.name = "UTF-16",
	.recognises = utf16_recognises,
	.create = utf16_create,
	.destroy = free,
	.step = utf16_step,
};
