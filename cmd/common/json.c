#include "common/json.h"

#include <stdio.h>

#include "base/text.h"

static bool is_utf8(const char *text)
{
	uint32_t character;
	size_t length = 1;
	for (; *text && length > 0; text += length)
		length = conv_decode_utf8(text, &character);
	return length > 0;
}

json_t *json_from_text(const char *text)
{
	if (!text)
		return json_null();
	if (is_utf8(text))
		return json_string(text);
	CONV_AUTO_BUFFER struct conv_buffer printable = { 0 };
	conv_buffer_append_printable(&printable, text);
	text = conv_buffer_text(&printable);
	return printable.failed ? NULL : json_string(text);
}

json_t *json_from_count(uint64_t count)
{
	return json_integer((json_int_t)CONV_MIN(count, (uint64_t)INT64_MAX));
}

void json_append(json_t **array, json_t *item)
{
	if (json_array_append_new(*array, item) == 0)
		return;
	json_decref(*array);
	*array = NULL;
}

void json_set(json_t **object, const char *key, json_t *value)
{
	if (json_object_set_new(*object, key, value) == 0)
		return;
	json_decref(*object);
	*object = NULL;
}

static int append_bytes(const char *bytes, size_t size, void *text)
{
	conv_buffer_append(text, bytes, size);
	return 0;
}

/* json_dumps would overlook a failure to append a key, and give broken text. */
struct conv_error *json_format(json_t *value, size_t flags, struct conv_buffer *text)
{
	/* In ASCII, no name can drive a terminal that the JSON is shown on. */
	int status = json_dump_callback(value, append_bytes, text, flags | JSON_ENSURE_ASCII);
	json_decref(value);
	conv_buffer_text(text);
	return status == 0 ? conv_buffer_status(text) : conv_error_no_memory();
}

struct conv_error *json_print(json_t *value)
{
	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	CONV_TRY(json_format(value, JSON_INDENT(2), &text));
	puts(conv_buffer_text(&text));
	return NULL;
}
