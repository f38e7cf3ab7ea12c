#include "base/text.h"

size_t conv_decode_utf8(const char *string, uint32_t *character)
{
	const unsigned char *text = (const unsigned char *)string;
	static const uint32_t least_by_length[] = { 0, 0, 0x80, 0x800, 0x10000 };
	*character = text[0];
	if (text[0] < 0x80)
		return 1;
	size_t length = (size_t)__builtin_clz(~((uint32_t)text[0] << 24));
	if (length < 2 || length > 4)
		return 0;
	*character &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (text[i] & 0x3fU);
	}
	bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
	bool is_in_range = *character >= least_by_length[length] && *character <= 0x10ffff;
	return is_in_range && !is_surrogate ? length : 0;
}

static bool is_control(uint32_t character)
{
	bool reorders_text = (character >= 0x202a && character <= 0x202e) ||
			     (character >= 0x2066 && character <= 0x2069);
	return character < 0x20 || (character >= 0x7f && character < 0xa0) || reorders_text;
}

void conv_buffer_append_printable(struct conv_buffer *buffer, const char *text)
{
	const char *next = text;
	while (*next) {
		uint32_t character;
		size_t length = conv_decode_utf8(next, &character);
		if (length > 0 && !is_control(character)) {
			conv_buffer_append(buffer, next, length);
			next += length;
		} else {
			conv_buffer_format(buffer, "\\x%02x", (unsigned char)*next);
			next++;
		}
	}
}
