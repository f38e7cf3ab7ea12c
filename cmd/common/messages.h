/* Messages for people, on standard error. */
#ifndef CMD_MESSAGES_H
#define CMD_MESSAGES_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum exit_status {
	STATUS_HELPED = -1, /* ends a verb early, with success */
	STATUS_SUCCESS = 0,
	STATUS_FAILURE = 1,
	STATUS_MISUSE = 2,
};

/* Returns from the calling function unless `call` lets the verb go on. */
#define TRY_STATUS(call)                                \
	do {                                            \
		enum exit_status tried_status = (call); \
		if (tried_status != STATUS_SUCCESS)     \
			return tried_status;            \
	} while (0)

/* Prints the library's warnings. */
extern const struct conv_log warning_log;

/*
 * Prints one line. Names from input may hold anything, so control characters and invalid UTF-8
 * appear as \xNN and cannot drive the terminal.
 */
CONV_PRINTF(2) void print_line(FILE *stream, const char *format, ...);

/* Shows a line on the terminal until the next message or status. NULL just removes it. */
void show_status(const char *text);

/* Prints a row of a table: a count, its share of the whole, and what it counts. */
void print_share(FILE *stream, uint64_t part, uint64_t whole, const char *what);

/* Prints and destroys the error, if there is one, and gives the exit status. */
enum exit_status finish(struct conv_error *error);

/* Prints what is wrong with the command line. `verb` may be NULL. Gives STATUS_MISUSE. */
CONV_PRINTF(2) enum exit_status misuse(const char *verb, const char *format, ...);

#endif
