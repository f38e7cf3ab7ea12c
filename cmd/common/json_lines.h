/*
 * What --progress=json writes instead of messages; docs/ide.md has the schema. Until events are
 * started, each call does nothing but free its JSON. Any thread may call.
 */
#ifndef CMD_JSON_LINES_H
#define CMD_JSON_LINES_H

#include <stdbool.h>

#include "common/json.h"

void events_start(const char *verb, int descriptor);
bool events_are_on(void);

/* `subject` may be NULL. */
void events_send_phase(const char *name, const char *subject);

/* `total` is 0 if unknown. `details` may be NULL. Skipped while the reader is behind. */
void events_send_progress(uint64_t done, uint64_t total, json_t *details);

/* Without a `remedy`, the general advice for the code is sent. */
void events_send_diagnostic(const char *severity, const char *code, const char *message,
			    const char *remedy);
void events_send_message(const char *text);

/* Appends to the result's list of this name. */
void events_add_to_result(const char *list, json_t *item);

/* Sends the last line. `signal_number` is what cancelled the work, or 0. */
void events_send_result(int exit_code, int signal_number);

/* Sends an error and the last line without allocating or locking. `message` is printable ASCII. */
void events_fail_in_handler(const char *code, const char *message, int exit_code);

#endif
