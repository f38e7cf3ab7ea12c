/* Messages for people, on standard error. */
#ifndef CMD_MESSAGES_H
#define CMD_MESSAGES_H

#include <stdio.h>

#include "base/error.h"

enum exit_status {
	STATUS_SUCCESS = 0,
	STATUS_FAILURE = 1,
	STATUS_MISUSE = 2
};

/* Prints the library's warnings. */
extern const struct conv_log warning_log;

/*
 * Prints one line. Names from input may hold anything, so control characters and invalid UTF-8
 * appear as \xNN and cannot drive the terminal.
 */
CONV_PRINTF(2) void print_line(FILE *stream, const char *format, ...);

/* Prints and destroys the error, if there is one, and gives the exit status. */
enum exit_status finish(struct conv_error *error);

/* Prints what is wrong with the command line. `verb` may be NULL. Gives STATUS_MISUSE. */
CONV_PRINTF(2) enum exit_status misuse(const char *verb, const char *format, ...);

#endif
