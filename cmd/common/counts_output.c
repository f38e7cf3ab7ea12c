#include "common/counts_output.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

const struct option_spec result_options[] = {
	{ "output", 'o', OPTION_TEXT, offsetof(struct result, path), "FILE",
	  "where to write the counts" },
	{ "format", 0, OPTION_TEXT, offsetof(struct result, format_name), "FORMAT",
	  "counts (the default), or text to read them yourself", .choices = "counts text" },
	{ 0 },
};

void result_deinit(struct result *result)
{
	output_deinit(&result->output);
}

enum exit_status complete_result(const char *verb, struct result *result)
{
	const char *format = result->format_name ? result->format_name : "counts";
	result->is_text = strcmp(format, "text") == 0;
	if (!result->is_text && strcmp(format, "counts") != 0)
		return misuse(verb, "unknown format \"%s\"; use counts or text", format);
	if (!result->path)
		return misuse(verb, "say where to write, with -o FILE");
	if (!result->is_text && strcmp(result->path, "-") == 0 && isatty(STDOUT_FILENO))
		return misuse(verb, "not writing a counts file to a terminal; use --format text");
	return finish(output_open(&result->output, result->path));
}

/* In a sorted set, the events of one module are neighbours. */
static size_t count_modules(const struct conv_count_set *counts)
{
	size_t count = 0;
	const struct conv_module_identity *previous = NULL;
	conv_vector_for_each(module, &counts->modules) {
		const struct conv_module_identity *identity = &module->identity;
		count += !previous || strcmp(previous->path, identity->path) != 0 ||
			 previous->build_id.size != identity->build_id.size ||
			 memcmp(previous->build_id.bytes, identity->build_id.bytes,
				identity->build_id.size) != 0;
		previous = identity;
	}
	return count;
}

struct conv_error *result_write(struct result *result, struct conv_session *session)
{
	struct conv_output *output = &result->output;
	const struct conv_count_set *counts = &session->inputs.counts;
	size_t size;
	CONV_TRY(conv_session_write_counts(session, result->is_text, output, &size));
	if (result->replaces_input && fsync(output->descriptor) != 0)
		return conv_error_from_errno(errno, output->name, "write");
	CONV_TRY(output_commit(output));

	uint64_t samples =
		counts->samples_read - CONV_MIN(counts->samples_filtered, counts->samples_read);
	size_t modules = count_modules(counts);
	if (samples == 0)
		conv_warn(
			&warning_log, CONV_NO_SAMPLES,
			"%s: no sample passes the filter; `hwpgo inspect` shows the processes and times that there are",
			output->name);
	print_line(
		stderr, "counts:    %" PRIu64 " sample%s in %zu module%s, %zu bytes written to %s",
		samples, conv_plural(samples), modules, conv_plural(modules), size, output->name);
	return NULL;
}
