/* hwpgo convert: recordings to a profile. */
#include <unistd.h>

#include "collect/collect.h"
#include "common/options.h"
#include "common/output.h"
#include "common/summary.h"
#include "profile/write.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo convert --binary app -o app.prof perf.data\n"
	"  hwpgo convert --binary libfoo.so --format text -o - run1.data run2.data\n"
	"\n"
	"Usage: hwpgo convert --binary FILE -o FILE [OPTION]... RECORDING...\n"
	"\n"
	"Turns the samples of every process that ran the binary into a profile for\n"
	"clang -fprofile-sample-use. \"-\" is standard input or output.\n";

struct request {
	struct text_list inputs;
	const char *binary;
	struct text_list module_paths;
	const char *output;
	const char *format_name;
	const struct conv_profile_format *format;
	struct conv_collect_options collect;
	struct conv_emit_options emit;
	struct conv_write_options write;
};

#define FIELD(member) offsetof(struct request, member)

static const struct option_spec input_options[] = {
	{ "binary", 0, OPTION_TEXT, FIELD(binary), "FILE",
	  "the executable or shared object, with debug info" },
	{ "module", 0, OPTION_LIST, FIELD(module_paths), "PATH",
	  "its path in the recording, if that is not found" },
	{ "ignore-build-id", 0, OPTION_FLAG, FIELD(emit.match.ignore_build_id), NULL,
	  "accept a different build of the binary" },
	{ "perfdata", 0, OPTION_LIST, FIELD(inputs), "FILE",
	  "a recording, as llvm-profgen spells it" },
	{ "strict", 0, OPTION_FLAG, FIELD(collect.trace.strict), NULL,
	  "fail if a recording is truncated" },
	{ 0 },
};

static const struct option_spec output_options[] = {
	{ "output", 'o', OPTION_TEXT, FIELD(output), "FILE", "where to write the profile" },
	{ "format", 0, OPTION_TEXT, FIELD(format_name), "FORMAT",
	  "extbinary (the default) or text" },
	{ "use-md5", 0, OPTION_FLAG, FIELD(write.hash_names), NULL,
	  "store hashes instead of names (extbinary)" },
	{ "compress", 0, OPTION_FLAG, FIELD(write.compress), NULL,
	  "compress with zlib (extbinary)" },
	{ "populate-profile-symbol-list", 0, OPTION_FLAG, FIELD(emit.build.symbol_list), NULL,
	  "list all functions, so unsampled ones are cold (extbinary)" },
	{ "fill-zero-for-all-funcs", 0, OPTION_FLAG, FIELD(emit.build.zero_all_functions), NULL,
	  "write unsampled functions too, with zero counts" },
	{ 0 },
};

/* What a conversion owns. */
struct conversion {
	struct output output;
	struct conv_image *image;
	struct conv_count_set counts;
	struct conv_profile profile;
	struct conv_emit_summary summary;
};

static void request_deinit(struct request *request)
{
	conv_vector_deinit(&request->inputs);
	conv_vector_deinit(&request->module_paths);
}

static void conversion_deinit(struct conversion *conversion)
{
	conv_emit_summary_deinit(&conversion->summary);
	conv_profile_deinit(&conversion->profile);
	conv_count_set_deinit(&conversion->counts);
	conv_image_destroy(conversion->image);
	output_deinit(&conversion->output);
}

static enum exit_status complete_request(struct request *request)
{
	if (!request->binary)
		return misuse("convert", "name the binary with --binary FILE");
	if (!request->output)
		return misuse("convert", "name the profile to write with -o FILE");
	if (request->inputs.count == 0)
		return misuse("convert", "name a recording, such as perf.data");

	request->format = request->format_name ? conv_profile_format_named(request->format_name)
					       : conv_profile_formats[0];
	if (!request->format)
		return misuse("convert", "unknown format \"%s\"; use extbinary or text",
			      request->format_name);
	if (!request->format->is_text && strcmp(request->output, "-") == 0 && isatty(STDOUT_FILENO))
		return misuse("convert",
			      "not writing a binary profile to a terminal; use --format text");
	if (!request->format->has_sections &&
	    (request->write.hash_names || request->write.compress ||
	     request->emit.build.symbol_list))
		conv_warn(
			&warning_log, CONV_UNSUPPORTED,
			"--use-md5, --compress and --populate-profile-symbol-list have no effect on "
			"a %s profile; use --format extbinary",
			request->format->name);

	request->collect.trace.log = &warning_log;
	request->emit.build.log = &warning_log;
	request->emit.match.module_paths = request->module_paths.items;
	request->emit.match.module_path_count = request->module_paths.count;
	return STATUS_SUCCESS;
}

static struct conv_error *open_output(const struct request *request, struct output *output)
{
	CONV_TRY(output_check_distinct(request->output, request->binary, "the binary"));
	conv_vector_for_each(input, &request->inputs)
		CONV_TRY(output_check_distinct(request->output, *input, "a recording"));
	return output_open(output, request->output);
}

static struct conv_error *convert(const struct request *request, struct conversion *conversion)
{
	CONV_TRY(conv_image_open(request->binary, &conversion->image));
	CONV_TRY(open_output(request, &conversion->output));
	conv_vector_for_each(input, &request->inputs)
		CONV_TRY(conv_collect(*input, &request->collect, &conversion->counts));
	if (conversion->counts.samples_read == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s%s: no samples were recorded; record a longer run, or with a "
			"shorter period",
			request->inputs.items[0],
			request->inputs.count > 1 ? " and the other recordings" : "");

	CONV_TRY(conv_emit(&conversion->counts, conversion->image, &request->emit,
			   &conversion->profile, &conversion->summary));
	CONV_AUTO_BUFFER struct conv_buffer file = { 0 };
	CONV_TRY(request->format->write(&conversion->profile, &request->write, &file));
	CONV_TRY(output_write(&conversion->output, &file));
	return output_commit(&conversion->output);
}

enum exit_status run_convert(char **arguments)
{
	CONV_CLEANUP(request_deinit) struct request request = { 0 };
	const struct option_group groups[] = {
		{ "Input", input_options, &request },
		{ "Output", output_options, &request },
		{ 0 },
	};
	struct command_line line = { "convert", introduction, groups, &request.inputs };
	enum exit_status status;
	if (!parse_command_line(&line, arguments, &status))
		return status;
	status = complete_request(&request);
	if (status != STATUS_SUCCESS)
		return status;

	CONV_CLEANUP(conversion_deinit) struct conversion conversion = { 0 };
	struct conv_error *error = convert(&request, &conversion);
	print_summary(&conversion.summary);
	if (!error)
		print_line(stderr, "functions: %zu, written to %s",
			   conversion.profile.functions.count, conversion.output.name);
	return finish(error);
}
