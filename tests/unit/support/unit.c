#include "support/unit.h"

#include <string.h>

void check_succeeds(struct conv_error *error, const char *file, int line)
{
	if (!error)
		return;
	print_error("unexpected error: %s\n", conv_error_message(error));
	conv_error_destroy(error);
	_fail(file, line);
}

void check_fails(struct conv_error *error, enum conv_code code, const char *text, const char *file,
		 int line)
{
	if (error && conv_error_kind(error) == code && strstr(conv_error_message(error), text)) {
		conv_error_destroy(error);
		return;
	}
	print_error("expected an error with \"%s\", got: %s\n", text,
		    error ? conv_error_message(error) : "success");
	conv_error_destroy(error);
	_fail(file, line);
}
