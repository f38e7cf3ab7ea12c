#include "common/messages.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/buffer.h"
#include "base/text.h"

/* Guarded by the lock of stderr. */
static bool shows_status;

void show_status(const char *text)
{
	flockfile(stderr);
	if (text || shows_status)
		fprintf(stderr, "\r%s\033[K", text ? text : "");
	shows_status = text != NULL;
	funlockfile(stderr);
}

__attribute__((format(printf, 3, 0))) static void
print_prefixed(FILE *stream, const char *prefix, const char *format, va_list arguments)
{
	CONV_AUTO_FREE char *text = NULL;
	CONV_AUTO_BUFFER struct conv_buffer line = { 0 };
	if (vasprintf(&text, format, arguments) < 0) {
		text = NULL;
		line.failed = true;
	} else {
		conv_buffer_append_printable(&line, text);
	}
	const char *printable = conv_buffer_text(&line);
	flockfile(stderr);
	show_status(NULL);
	fprintf(stream, "%s%s\n", prefix, line.failed ? "hwpgo: out of memory" : printable);
	funlockfile(stderr);
}

void print_line(FILE *stream, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_prefixed(stream, "", format, arguments);
	va_end(arguments);
}

void print_share(FILE *stream, uint64_t part, uint64_t whole, const char *what)
{
	print_line(stream, "  %9" PRIu64 " %5.1f%%  %s", part, conv_percent(part, whole), what);
}

static void print_warning(void *context, const char *code, const char *message)
{
	(void)context;
	(void)code;
	print_line(stderr, "hwpgo: warning: %s", message);
}

const struct conv_log warning_log = { .warn = print_warning };

enum exit_status finish(struct conv_error *error)
{
	if (!error)
		return STATUS_SUCCESS;
	print_line(stderr, "hwpgo: error: %s", conv_error_message(error));
	conv_error_destroy(error);
	return STATUS_FAILURE;
}

enum exit_status misuse(const char *verb, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_prefixed(stderr, "hwpgo: error: ", format, arguments);
	va_end(arguments);
	fprintf(stderr, "See `hwpgo %s%s--help`.\n", verb ? verb : "", verb ? " " : "");
	return STATUS_MISUSE;
}
