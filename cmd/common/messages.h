/* Messages for people, on standard error. With --progress=json they become events instead. */
#ifndef CMD_MESSAGES_H
#define CMD_MESSAGES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"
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

enum colour {
	COLOUR_RED = 31,
	COLOUR_GREEN = 32,
	COLOUR_YELLOW = 33,
};

/* Whether the stream is a terminal that understands escape sequences. */
bool is_capable_terminal(FILE *stream);

/* Prints our own text, in colour on a terminal unless NO_COLOR is set. */
void print_coloured(FILE *stream, enum colour colour, const char *text);

/* The library's markup as text, with its options as flags. `text` is empty, and holds the result.
 */
const char *with_flags(const char *markup, struct conv_buffer *text);

/* Prints the library's warnings. */
extern const struct conv_log warning_log;

/*
 * Prints one line. Names from input may hold anything, so control characters and invalid UTF-8
 * appear as \xNN and cannot drive the terminal.
 */
CONV_PRINTF(2) void print_line(FILE *stream, const char *format, ...);

/* Shows a line on the terminal until the next message or status. NULL just removes it. */
void show_status(const char *text);

/* Removes it on the way out, unless that would mean waiting for the terminal. */
void leave_status_line(void);

/* Prints a row of a table: a count, its share of the whole, and what it counts. */
void print_share(FILE *stream, uint64_t part, uint64_t whole, const char *what);

/* Prints and destroys the error, if there is one, and gives the exit status. */
enum exit_status finish(struct conv_error *error);

/* Prints an error without allocating or locking. `message` is printable. */
void print_error_in_handler(const char *message);

/* For a drop-in: the whole command, which `misuse` names in place of "hwpgo VERB". */
void set_command_name(const char *name);

/* Prints what is wrong with the command line. `verb` may be NULL. Gives STATUS_MISUSE. */
CONV_PRINTF(2) enum exit_status misuse(const char *verb, const char *format, ...);

/* Fails if anything that was printed there did not arrive. */
struct conv_error *flush_standard_output(void);

#endif
