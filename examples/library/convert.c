/*
 * Converts recordings through the installed library:
 *
 *   cc convert.c $(pkg-config --cflags --libs libconv) -o convert
 *   ./convert app app.prof perf.data
 */
#include <conv/converter.h>
#include <inttypes.h>
#include <stdio.h>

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
		fputs("usage: convert BINARY PROFILE RECORDING...\n", stderr);
		return 2;
	}

	/* Each step returns NULL, or an error that the caller destroys. */
	struct conv_converter *converter;
	struct conv_error *error = conv_converter_create(argv[1], print_warning, NULL, &converter);
	for (int i = 3; !error && i < argc; i++)
		error = conv_converter_add_recording(converter, argv[i]);
	if (!error)
		error = conv_converter_write_profile(converter, argv[2], "extbinary");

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
