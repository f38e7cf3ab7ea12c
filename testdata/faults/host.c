/*
 * A program that uses the library, and goes on after each failure, which it prints.
 *
 *     host BINARY RECORDING PROFILE         converts with ever more memory, until there is enough
 *     host BINARY RECORDING PROFILE once    converts once
 *     host BINARY RECORDING PROFILE FILE N  cuts FILE to N bytes once the binary is open
 */
#include <conv/converter.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../tests/support/failing_allocator.h"

static bool succeeded(struct conv_error *error)
{
	if (!error)
		return true;
	printf("%s: %s\n", conv_error_code(error), conv_error_message(error));
	conv_error_destroy(error);
	return false;
}

static struct conv_converter *count(char **words)
{
	struct conv_converter *converter = NULL;
	if (succeeded(conv_converter_create(words[1], NULL, NULL, &converter)) &&
	    succeeded(conv_converter_add_recording(converter, words[2])))
		return converter;
	conv_converter_destroy(converter);
	return NULL;
}

/* Each round has just enough for the allocation that ended the round before. */
static void starve(char **words)
{
	bool is_open = false;
	for (long size = 0; !is_open;) {
		struct conv_converter *converter = NULL;
		limit_memory(size);
		struct conv_error *error = conv_converter_create(words[1], NULL, NULL, &converter);
		size += lift_memory_limit();
		is_open = succeeded(error);
		conv_converter_destroy(converter);
	}
	bool is_written = false;
	for (long size = 0; !is_written;) {
		struct conv_converter *converter = count(words);
		limit_memory(size);
		struct conv_error *error =
			conv_converter_write_profile(converter, words[3], "text");
		size += lift_memory_limit();
		is_written = succeeded(error);
		conv_converter_destroy(converter);
	}
}

static void convert_once(char **words)
{
	struct conv_converter *converter = count(words);
	if (words[5] && truncate(words[4], strtol(words[5], NULL, 10)) != 0)
		exit(2);
	if (converter)
		succeeded(conv_converter_write_profile(converter, words[3], "text"));
	conv_converter_destroy(converter);
}

int main(int word_count, char **words)
{
	/* So that printing allocates nothing. */
	(void)setvbuf(stdout, NULL, _IONBF, 0);
	(word_count > 4 ? convert_once : starve)(words);
	bool has_handlers = signal(SIGBUS, SIG_DFL) != SIG_DFL ||
			    signal(SIGSEGV, SIG_DFL) != SIG_DFL ||
			    signal(SIGABRT, SIG_DFL) != SIG_DFL;
	return has_handlers ? 3 : 0;
}
