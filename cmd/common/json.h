/*
 * JSON for programs, through jansson.
 * Its calls accept NULL, so running out of memory shows last.
 */
#ifndef CMD_JSON_H
#define CMD_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "base/buffer.h"

/* JSON is UTF-8, so other text appears with its invalid bytes as \xNN. NULL gives null. */
json_t *json_from_text(const char *text);

/* Stops at 2^63 - 1, the largest that most readers take. */
json_t *json_from_count(uint64_t count);

/* Appends to `*array`, or frees both and leaves NULL there. */
void json_append(json_t **array, json_t *item);

/* Sets a member of `*object`, or frees both and leaves NULL there. */
void json_set(json_t **object, const char *key, json_t *value);

/* Appends the value as a terminated string, and frees it. `flags` are jansson's. */
struct conv_error *json_format(json_t *value, size_t flags, struct conv_buffer *text);

/* Prints the value on standard output and frees it. */
struct conv_error *json_print(json_t *value);

#endif
