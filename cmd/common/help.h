/* A verb's option tables as --help, as a man page, and as the rows that completions read. */
#ifndef CMD_HELP_H
#define CMD_HELP_H

#include "common/options.h"

struct help_request {
	bool wants_common;
	bool wants_all;
	const char *format;
};

extern const struct option_spec help_options[];

/* Prints the help and gives STATUS_HELPED, if any was asked for. */
enum exit_status give_help(const struct command_line *line, const struct help_request *request);

/* Prints the sections between a man page's NAME and its OPTIONS. */
void print_introduction_as_man(const char *introduction);

#endif
