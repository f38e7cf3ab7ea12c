#include "common/json.h"

#include <stdio.h>

#include "base/text.h"

json_t *json_from_text(const char *text)
{
	json_t *value = json_string(text);
	if (value)
		return value;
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

struct conv_error *json_print(json_t *value)
{
	/* In ASCII, no name can drive a terminal that the JSON is shown on. */
	CONV_AUTO_FREE char *text = json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	json_decref(value);
	if (!text)
		return conv_error_no_memory();
	puts(text);
	return NULL;
}
