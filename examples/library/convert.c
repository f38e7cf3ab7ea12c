/*
 * Converts recordings or counts through the installed library:
 *
 *   cc convert.c $(pkg-config --cflags --libs libconv) -o convert
 *   ./convert app app.prof perf.data
 *
 * Ctrl-C cancels it, and leaves an earlier profile as it was.
 */
#include <conv/converter.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static volatile sig_atomic_t was_interrupted;

static void note_interrupt(int signal_number)
{
	was_interrupted = signal_number;
}

static bool goes_on(void *context, const char *phase, uint64_t done, uint64_t total)
{
	(void)context;
	(void)phase;
	(void)done;
	(void)total;
	return !was_interrupted;
}

static void print_warning(void *context, const char *code, const char *message)
{
	(void)context;
	fprintf(stderr, "warning [%s]: %s\n", code, message);
}

static void print_account(const struct conv_converter *converter)
{
	printf("%" PRIu64 " samples read\n", conv_converter_samples_read(converter));
	printf("%" PRIu64 " kept\n", conv_converter_samples_kept(converter));
	uint64_t samples;
	const char *reason;
	for (size_t i = 0; (reason = conv_converter_samples_dropped(converter, i, &samples)); i++)
		printf("%" PRIu64 " %s\n", samples, reason);
}

int main(int argc, char **argv)
{
	if (argc < 4) {
		fputs("usage: convert BINARY PROFILE INPUT...\n", stderr);
		return 2;
	}

	signal(SIGINT, note_interrupt);

	const char *binaries[] = { argv[1], NULL };
	struct conv_converter_options options;
	memset(&options, 0, sizeof(options));
	options.size = sizeof(options);
	options.binary = binaries;
	options.warning = print_warning;
	options.progress = goes_on;

	struct conv_output_options output;
	memset(&output, 0, sizeof(output));
	output.size = sizeof(output);
	output.output = argv[2];

	/* Each step returns NULL, or an error that the caller destroys. */
	struct conv_converter *converter;
	struct conv_error *error = conv_converter_open(&options, &converter);
	for (int i = 3; !error && i < argc; i++)
		error = conv_converter_add_input(converter, argv[i]);
	if (!error)
		error = conv_converter_write(converter, &output);

	if (error)
		fprintf(stderr, "error [%s]: %s\n", conv_error_code(error),
			conv_error_message(error));
	else
		print_account(converter);

	int status = error ? 1 : 0;
	conv_error_destroy(error);
	conv_converter_destroy(converter);
	return status;
}
