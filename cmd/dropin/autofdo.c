/* hwpgo as AutoFDO's create_llvm_prof and create_gcov. */
#include "dropin/dropins.h"
#include "dropin/propeller_flags.h"

static const char llvm_introduction[] =
	"Examples:\n"
	"  create_llvm_prof --binary=app --profile=perf.data --out=app.prof\n"
	"  create_llvm_prof --binary=vmlinux --format=extbinary --out=kernel.afdo\n"
	"  create_llvm_prof --binary=app --format=propeller --out=cc.txt \\\n"
	"      --propeller_symorder=ld.txt\n"
	"\n"
	"Usage: create_llvm_prof --out FILE [OPTION]...\n"
	"\n"
	"This is hwpgo, taking the flags and defaults of AutoFDO's create_llvm_prof. A flag that\n"
	"--help-all does not list is refused. --noFLAG turns a flag off.\n";

static const char gcov_introduction[] =
	"Examples:\n"
	"  create_gcov --binary=app --profile=perf.data --gcov=app.afdo\n"
	"  gcc -O2 -g -fauto-profile=app.afdo app.c -o app\n"
	"\n"
	"Usage: create_gcov [OPTION]...\n"
	"\n"
	"This is hwpgo, taking the flags and defaults of AutoFDO's create_gcov. A flag that\n"
	"--help-all does not list is refused. --noFLAG turns a flag off.\n";

struct request {
	const char *default_binary;
	const char *binary;
	const char *recording;
	const char *profiler;
	bool uses_branches;
	bool decodes_discriminators;
	struct propeller_flags propeller;
	struct conversion conversion;
};

#define FIELD(member) offsetof(struct request, member)

static const struct option_spec input_options[] = {
	{ "binary", 0, OPTION_TEXT, FIELD(binary), "FILE",
	  "a.out by default; for create_gcov, data.binary" },
	{ "profile", 0, OPTION_TEXT, FIELD(recording), "FILE",
	  "the recording; perf.data by default" },
	{ "profiler", 0, OPTION_TEXT, FIELD(profiler), "KIND", "perf (the default) or text" },
	{ "use_lbr", 0, OPTION_FLAG, FIELD(uses_branches), NULL,
	  "with =false, use sampled addresses and no branch stacks" },
	{ "ignore_build_id", 0, OPTION_FLAG,
	  FIELD(conversion.request.session.emit.select.match.ignore_build_id), NULL,
	  "accept a different build of the binary" },
	{ 0 },
};

static const struct option_spec llvm_options[] = {
	{ "out", 0, OPTION_TEXT, FIELD(conversion.outputs.path), "FILE",
	  "where to write the profile" },
	{ "gcov", 0, OPTION_TEXT, FIELD(conversion.outputs.path), "FILE", "the same" },
	{ "format", 0, OPTION_TEXT, FIELD(conversion.format_name), "FORMAT",
	  "text (the default), binary, extbinary or propeller" },
	{ "profiled_binary_name", 0, OPTION_LIST, FIELD(conversion.request.module_paths), "PATH",
	  "what the binary was called when it ran" },
	{ "prof_sym_list", 0, OPTION_FLAG, FIELD(conversion.request.session.emit.build.symbol_list),
	  NULL, "list all functions, so unsampled ones are cold (extbinary)" },
	{ "use_fs_discriminator", 0, OPTION_FLAG,
	  FIELD(conversion.request.session.emit.build.assumes_flow_sensitive), NULL,
	  "they are flow-sensitive, even if the binary does not say so" },
	{ "use_discriminator_encoding", 0, OPTION_FLAG, FIELD(decodes_discriminators), NULL,
	  "they are in LLVM's encoding; cannot be turned off" },
	{ 0 },
};

static const struct option_spec gcov_options[] = {
	{ "gcov", 0, OPTION_TEXT, FIELD(conversion.outputs.path), "FILE",
	  "where to write the profile; fbdata.afdo by default" },
	{ "gcov_version", 0, OPTION_TEXT, FIELD(conversion.gcov_version), "NUMBER",
	  "1, 2 or 3; by default what the binary's gcc reads" },
	{ 0 },
};

static void request_deinit(struct request *request)
{
	conversion_deinit(&request->conversion);
	propeller_flags_deinit(&request->propeller);
}

static enum exit_status complete_input(struct request *request)
{
	struct conversion *conversion = &request->conversion;
	struct text_list *inputs = &conversion->request.inputs;
	if (inputs->count > 0)
		return misuse(NULL, "\"%s\" is no flag; name the recording with --profile",
			      inputs->items[0]);
	const char *profiler = request->profiler ? request->profiler : "perf";
	if (strcmp(profiler, "text") == 0)
		inputs = &conversion->request.text_counts;
	else if (strcmp(profiler, "perf") != 0)
		return misuse(NULL, "--profiler=%s is not supported; use perf or text", profiler);

	struct session_request *shared = &conversion->request;
	shared->addresses_only = !request->uses_branches;
	shared->session.emit.select.ignores_call_stacks = true;
	const char *recording = request->recording ? request->recording : "perf.data";
	bool is_list = conversion->format_name && strcmp(conversion->format_name, "propeller") == 0;
	struct conv_error *error =
		is_list ? add_listed_recordings(&request->propeller, recording, inputs) : NULL;
	if (error)
		return finish(error);
	if ((!is_list && !conv_vector_push(inputs, recording)) ||
	    !conv_vector_push(&shared->binaries,
			      request->binary ? request->binary : request->default_binary))
		return finish(conv_error_no_memory());
	return STATUS_SUCCESS;
}

static enum exit_status parse(struct request *request, const char *help,
			      const struct option_spec *output_options, char **arguments)
{
	struct conversion *conversion = &request->conversion;
	conversion->request.verb = "convert";
	request->uses_branches = true;
	const struct option_group groups[] = {
		{ "Input", input_options, request },
		{ "Output", output_options, request },
		{ "Propeller", output_options == llvm_options ? propeller_options : NULL,
		  &request->propeller },
		{ "Running", run_options, &conversion->request.run },
		{ 0 },
	};
	struct command_line line = { "convert", help, groups, &conversion->request.inputs,
				     .has_abseil_flags = true };
	TRY_STATUS(parse_command_line(&line, arguments));
	return complete_input(request);
}

enum exit_status run_as_create_llvm_prof(char **arguments)
{
	CONV_CLEANUP(request_deinit) struct request request = { .default_binary = "a.out",
								.decodes_discriminators = true };
	TRY_STATUS(parse(&request, llvm_introduction, llvm_options, arguments));
	struct conversion *conversion = &request.conversion;
	if (!conversion->outputs.path)
		return misuse(NULL, "say where to write, with --out FILE");
	if (!request.decodes_discriminators)
		return misuse(NULL, "--use_discriminator_encoding=false is not supported");
	if (!conversion->format_name)
		conversion->format_name = "text";
	TRY_STATUS(apply_propeller_flags(&request.propeller, conversion));
	return run_conversion(conversion);
}

enum exit_status run_as_create_gcov(char **arguments)
{
	CONV_CLEANUP(request_deinit) struct request request = { .default_binary = "data.binary" };
	TRY_STATUS(parse(&request, gcov_introduction, gcov_options, arguments));
	struct conversion *conversion = &request.conversion;
	conversion->format_name = "gcc";
	if (!conversion->outputs.path)
		conversion->outputs.path = "fbdata.afdo";
	return run_conversion(conversion);
}
