/* hwpgo convert: recordings to a profile. */
#include <unistd.h>

#include "common/binary_options.h"
#include "common/counting.h"
#include "common/output.h"
#include "common/read_options.h"
#include "common/summary.h"
#include "profile/write.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo convert --binary app -o app.prof perf.data\n"
	"  hwpgo convert --binary libfoo.so --format text -o - run1.data run2.script\n"
	"  hwpgo convert --binary app --sample-period auto -o app.freq.prof \\\n"
	"      --mispredict-output app.misp.prof perf.data\n"
	"\n"
	"Usage: hwpgo convert --binary FILE -o FILE [OPTION]... RECORDING...\n"
	"\n"
	"Turns the samples of every process that ran the binary into a profile for\n"
	"clang -fprofile-sample-use. A recording is perf.data, perf script text or a SEP trace.\n"
	"\"-\" is standard input or output.\n";

struct request {
	struct read_request read;
	struct binary_request binary;
	const char *output;
	const char *format_name;
	const char *period;
	const char *mispredict_output;
	const char *mispredict_event_list;

	struct conv_strings mispredict_events;
	const struct conv_profile_format *format;
	struct conv_collect_options collect;
	struct conv_build_options build;
	struct conv_write_options write;
};

#define FIELD(member) offsetof(struct request, member)

static const struct option_spec output_options[] = {
	{ "output", 'o', OPTION_TEXT, FIELD(output), "FILE", "where to write the profile" },
	{ "format", 0, OPTION_TEXT, FIELD(format_name), "FORMAT",
	  "extbinary (the default) or text" },
	{ "use-md5", 0, OPTION_FLAG, FIELD(write.hash_names), NULL,
	  "store hashes instead of names (extbinary)" },
	{ "compress", 0, OPTION_FLAG, FIELD(write.compress), NULL,
	  "compress with zlib (extbinary)" },
	{ "populate-profile-symbol-list", 0, OPTION_FLAG, FIELD(build.symbol_list), NULL,
	  "list all functions, so unsampled ones are cold (extbinary)" },
	{ "fill-zero-for-all-funcs", 0, OPTION_FLAG, FIELD(build.zero_all_functions), NULL,
	  "write unsampled functions too, with zero counts" },
	{ "sample-period", 0, OPTION_TEXT, FIELD(period), "NUMBER|auto",
	  "scale samples to events; auto takes the recorded period" },
	{ "mispredict-output", 0, OPTION_TEXT, FIELD(mispredict_output), "FILE",
	  "also write a profile of mispredictions" },
	{ "mispredict-event", 0, OPTION_TEXT, FIELD(mispredict_event_list), "NAME,...",
	  "its events, if they are not evident" },
	{ 0 },
};

/* One profile to make. */
struct product {
	const char *path;
	struct conv_emit_options options;
	struct output output;
	struct conv_buffer file;
	size_t functions;
};

/* What a conversion owns. */
struct conversion {
	struct conv_image *image;
	struct conv_count_set counts;
	struct product products[2];
	size_t product_count;
};

static void request_deinit(struct request *request)
{
	read_request_deinit(&request->read);
	binary_request_deinit(&request->binary);
	conv_strings_deinit(&request->mispredict_events);
}

static void conversion_deinit(struct conversion *conversion)
{
	for (size_t i = 0; i < conversion->product_count; i++) {
		conv_buffer_deinit(&conversion->products[i].file);
		output_deinit(&conversion->products[i].output);
	}
	conv_count_set_deinit(&conversion->counts);
	conv_image_destroy(conversion->image);
}

static enum exit_status complete_format(struct request *request)
{
	request->format = request->format_name ? conv_profile_format_named(request->format_name)
					       : conv_profile_formats[0];
	if (!request->format)
		return misuse("convert", "unknown format \"%s\"; use extbinary or text",
			      request->format_name);
	if (!request->format->is_text && strcmp(request->output, "-") == 0 && isatty(STDOUT_FILENO))
		return misuse("convert",
			      "not writing a binary profile to a terminal; use --format text");
	if (!request->format->has_sections &&
	    (request->write.hash_names || request->write.compress || request->build.symbol_list))
		conv_warn(
			&warning_log, CONV_UNSUPPORTED,
			"--use-md5, --compress and --populate-profile-symbol-list have no effect on "
			"a %s profile; use --format extbinary",
			request->format->name);
	return STATUS_SUCCESS;
}

static enum exit_status complete_period(struct request *request)
{
	const char *next = request->period;
	if (!next)
		return STATUS_SUCCESS;
	request->collect.uses_recorded_period = strcmp(next, "auto") == 0;
	if (request->collect.uses_recorded_period ||
	    (read_number(&next, &request->collect.period) && !*next))
		return STATUS_SUCCESS;
	return misuse("convert", "--sample-period takes a number or auto, not \"%s\"",
		      request->period);
}

static enum exit_status complete_mispredictions(struct request *request)
{
	const char *events = request->mispredict_event_list;
	if (!request->mispredict_output)
		return events ? misuse("convert", "--mispredict-event needs --mispredict-output")
			      : STATUS_SUCCESS;
	if (strcmp(request->mispredict_output, request->output) == 0)
		return misuse("convert", "--mispredict-output and -o need different files");
	if (events && !add_event_names(&request->mispredict_events, events))
		return finish(conv_error_no_memory());
	return STATUS_SUCCESS;
}

static enum exit_status complete_request(struct request *request)
{
	TRY_STATUS(complete_binary_request("convert", &request->binary));
	if (!request->output)
		return misuse("convert", "name the profile to write with -o FILE");
	TRY_STATUS(complete_read_request("convert", &request->read, true));
	request->collect.read = request->read.options;
	request->build.log = &warning_log;
	TRY_STATUS(complete_period(request));
	TRY_STATUS(complete_mispredictions(request));
	return complete_format(request);
}

static void plan_products(const struct request *request, struct conversion *conversion)
{
	struct conv_emit_options options = { request->binary.options, request->build };
	conversion->products[0] = (struct product){ .path = request->output, .options = options };
	conversion->product_count = 1;
	if (!request->mispredict_output)
		return;
	options.select.event_names = request->mispredict_events.all.items;
	options.select.event_name_count = request->mispredict_events.all.count;
	options.select.evidence = CONV_FROM_LEADING_IP;
	options.select.needs_mispredictions = true;
	conversion->products[1] =
		(struct product){ .path = request->mispredict_output, .options = options };
	conversion->product_count = 2;
}

static struct conv_error *open_output(const struct request *request, struct product *product)
{
	CONV_TRY(output_check_distinct(product->path, request->binary.path, "the binary"));
	conv_vector_for_each(input, &request->read.inputs)
		CONV_TRY(output_check_distinct(product->path, *input, "a recording"));
	return output_open(&product->output, product->path);
}

static bool is_own_code(const void *image, const struct conv_module *module, uint32_t file_offset)
{
	uint64_t link_addr = file_offset;
	if (strcmp(module->path, CONV_LINKED_PATH) != 0 &&
	    !conv_image_link_addr(image, file_offset, &link_addr))
		return false;
	const struct conv_code_section *section = conv_image_section_at(image, link_addr);
	return section && !section->holds_stubs;
}

static struct conv_error *make_product(const struct request *request,
				       const struct conversion *conversion, struct product *product)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile profile = { 0 };
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	struct conv_error *error = conv_emit(&conversion->counts, conversion->image,
					     &product->options, &profile, &summary);
	print_summary(&summary);
	CONV_TRY(error);
	product->functions = profile.functions.count;
	return request->format->write(&profile, &request->write, &product->file);
}

/* No file is replaced until all have been made and written. */
static struct conv_error *convert(struct request *request)
{
	CONV_CLEANUP(conversion_deinit) struct conversion conversion = { 0 };
	plan_products(request, &conversion);
	struct product *products = conversion.products;
	CONV_TRY(conv_image_open(request->binary.path, &conversion.image));
	for (size_t i = 0; i < conversion.product_count; i++)
		CONV_TRY(open_output(request, &products[i]));

	request->collect.code_test = (struct conv_code_test){ is_own_code, conversion.image };
	CONV_TRY(count_recordings(&request->read.inputs, &request->collect, &conversion.counts));
	for (size_t i = 0; i < conversion.product_count; i++)
		CONV_TRY(make_product(request, &conversion, &products[i]));
	for (size_t i = 0; i < conversion.product_count; i++)
		CONV_TRY(output_write(&products[i].output, &products[i].file));
	for (size_t i = 0; i < conversion.product_count; i++) {
		CONV_TRY(output_commit(&products[i].output));
		print_line(stderr, "functions: %zu, written to %s", products[i].functions,
			   products[i].output.name);
	}
	return NULL;
}

enum exit_status run_convert(char **arguments)
{
	CONV_CLEANUP(request_deinit) struct request request = { 0 };
	const struct option_group groups[] = {
		{ "Recordings", read_options, &request.read },
		{ "Binary and event", binary_options, &request.binary },
		{ "Output", output_options, &request },
		{ 0 },
	};
	struct command_line line = { "convert", introduction, groups, &request.read.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	TRY_STATUS(complete_request(&request));
	return finish(convert(&request));
}
