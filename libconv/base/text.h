/* Names and paths from input, made safe to show. */
#ifndef CONV_BASE_TEXT_H
#define CONV_BASE_TEXT_H

#include "base/buffer.h"

/*
 * Appends `text` as valid UTF-8 on one line. Bytes that are invalid, or that belong to a control
 * character, are written as \xNN.
 */
void conv_buffer_append_printable(struct conv_buffer *buffer, const char *text);

/*
 * The length of the UTF-8 sequence that starts a string. If it is invalid, that is 0 and the
 * character is the first byte.
 */
size_t conv_decode_utf8(const char *string, uint32_t *character);

/* By Unicode's rules, whatever the locale is. */
uint32_t conv_upper_case(uint32_t character);

#endif
