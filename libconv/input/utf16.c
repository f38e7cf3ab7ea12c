/* UTF-16 with a byte order mark, which PowerShell writes for `>`, as UTF-8. */
#include <errno.h>
#include <iconv.h>

#include "input/codec.h"

static bool utf16_recognises(struct conv_cursor head)
{
	return conv_cursor_starts_with(head, "\xff\xfe") ||
	       conv_cursor_starts_with(head, "\xfe\xff");
}

static bool is_open(iconv_t converter)
{
	return (intptr_t)converter != -1;
}

static void *utf16_create(void)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	return is_open(converter) || errno != ENOMEM ? converter : NULL;
}

static void utf16_destroy(void *converter)
{
	if (is_open(converter))
		iconv_close(converter);
}

static const char *utf16_step(void *converter, struct conv_codec_step *step)
{
	if (!is_open(converter))
		return "the C library lacks gconv/UTF-16.so, or the memory to load it";
	char *input = (char *)step->input.next;
	char *output = (char *)step->output;
	size_t left = step->input.left;
	size_t room = step->capacity;
	if (iconv(converter, &input, &left, &output, &room) == (size_t)-1 && errno == EILSEQ)
		return "half of a surrogate pair stands alone";
	conv_cursor_take(&step->input, step->input.left - left);
	step->size = step->capacity - room;
	step->is_whole = left == 0;
	return NULL;
}

const struct conv_codec conv_utf16_codec = {
	.name = "UTF-16",
	.recognises = utf16_recognises,
	.create = utf16_create,
	.destroy = utf16_destroy,
	.step = utf16_step,
};
