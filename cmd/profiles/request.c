#include "profiles/request.h"

#include <unistd.h>

#include "emit/emit.h"
#include "profile/gcov.h"

#define FIELD(member) offsetof(struct profile_request, member)

const struct option_spec profile_options[] = {
	{ "output", 'o', OPTION_TEXT, FIELD(output), "FILE",
	  "where to write the profile, one for all binaries" },
	{ "output-dir", 0, OPTION_TEXT, FIELD(output_folder), "FOLDER",
	  "write NAME.prof there for each binary instead" },
	{ "all", 0, OPTION_FLAG, FIELD(takes_all_modules), NULL,
	  "take every sampled module that has debug info" },
	{ "format", 0, OPTION_TEXT, FIELD(format_name), "FORMAT",
	  "extbinary (the default), text, binary, or gcc for -fauto-profile" },
	{ "gcov-version", 0, OPTION_TEXT, FIELD(gcov_version), "NUMBER",
	  "1, 2 or 3; by default what the binary's gcc reads" },
	{ "skip-symbolization", 0, OPTION_FLAG, FIELD(skips_symbolization), NULL,
	  "write llvm-profgen's unsymbolized profile; needs no debug info" },
	{ "use-md5", 0, OPTION_FLAG, FIELD(write.hash_names), NULL,
	  "store hashes instead of names (extbinary)" },
	{ "compress", 0, OPTION_FLAG, FIELD(write.compress), NULL,
	  "compress with zlib (extbinary)" },
	{ "populate-profile-symbol-list", 0, OPTION_FLAG, FIELD(build.symbol_list), NULL,
	  "list all functions, so unsampled ones are cold (extbinary)" },
	{ "fill-zero-for-all-funcs", 0, OPTION_FLAG, FIELD(build.zero_all_functions), NULL,
	  "write unsampled functions too, with zero counts" },
	{ "mispredict-output", 0, OPTION_TEXT, FIELD(mispredict_output), "FILE",
	  "also write a profile of mispredictions" },
	{ "mispredict-event", 0, OPTION_TEXT, FIELD(mispredict_event_list), "NAME,...",
	  "its events, if they are not evident" },
	{ 0 },
};

void profile_request_deinit(struct profile_request *request)
{
	binary_request_deinit(&request->binary);
	search_request_deinit(&request->search);
	conv_strings_deinit(&request->mispredict_events);
}

static enum exit_status check_binaries(const char *verb, const struct profile_request *request)
{
	size_t count = request->binary.paths.count;
	if (count == 0 && !request->takes_all_modules)
		return misuse(verb,
			      "name the binary with --binary FILE, or take every one with --all");
	bool is_about_one = request->binary.module_paths.count > 0 ||
			    request->binary.options.match.is_kernel ||
			    request->search.options.debug_binary || request->search.options.dwp;
	if (is_about_one && (count != 1 || request->takes_all_modules))
		return misuse(
			verb,
			"--module, --kernel, --debug-binary and --dwp go with just one --binary");
	return STATUS_SUCCESS;
}

static enum exit_status complete_for_gcc(const char *verb, struct profile_request *request)
{
	if (request->mispredict_output)
		return misuse(
			verb,
			"gcc reads no profile of mispredictions; leave out --mispredict-output");
	conv_aim_at_gcc(&request->binary.options, &request->build);
	if (!request->gcov_version)
		return STATUS_SUCCESS;
	/* Scripts for create_gcov often give it in hexadecimal. */
	char *end;
	unsigned long long version = strtoull(request->gcov_version, &end, 0);
	bool is_known = (version >= CONV_GCOV_PADDED_NAMES && version <= CONV_GCOV_SUMMARY) ||
			version == CONV_GCOV_LEGACY;
	if (*end || !is_known)
		return misuse(verb,
			      "unknown gcov version \"%s\"; use 1 up to GCC 11, 2 up to GCC 15, "
			      "or 3, or leave it to be told from the binary",
			      request->gcov_version);
	request->build.gcov_version = (uint32_t)version;
	return STATUS_SUCCESS;
}

static enum exit_status complete_format(const char *verb, struct profile_request *request)
{
	request->format = request->format_name ? conv_profile_format_named(request->format_name)
					       : conv_profile_formats[0];
	if (!request->format)
		return misuse(verb, "unknown format \"%s\"; use extbinary, text, binary or gcc",
			      request->format_name);
	bool is_for_terminal =
		request->output && strcmp(request->output, "-") == 0 && isatty(STDOUT_FILENO);
	if (is_for_terminal && !request->format->is_text)
		return misuse(verb,
			      "not writing a binary profile to a terminal; use --format text");
	if (!request->format->has_sections &&
	    (request->write.hash_names || request->write.compress || request->build.symbol_list))
		conv_warn(
			&warning_log, CONV_UNSUPPORTED,
			"--use-md5, --compress and --populate-profile-symbol-list have no effect on "
			"a %s profile; use --format extbinary",
			request->format->name);
	if (request->format == &conv_gcc_format)
		return complete_for_gcc(verb, request);
	return request->gcov_version ? misuse(verb, "--gcov-version needs --format gcc")
				     : STATUS_SUCCESS;
}

static enum exit_status complete_mispredictions(const char *verb, struct profile_request *request)
{
	const char *events = request->mispredict_event_list;
	if (!request->mispredict_output)
		return events ? misuse(verb, "--mispredict-event needs --mispredict-output")
			      : STATUS_SUCCESS;
	if (request->output && strcmp(request->mispredict_output, request->output) == 0)
		return misuse(verb, "--mispredict-output and -o need different files");
	if (events && !add_event_names(&request->mispredict_events, events))
		return finish(conv_error_no_memory());
	return STATUS_SUCCESS;
}

static enum exit_status check_unsymbolized(const char *verb, const struct profile_request *request)
{
	if (request->binary.paths.count != 1 || request->takes_all_modules || !request->output)
		return misuse(verb, "--skip-symbolization goes with one --binary and -o");
	if (request->mispredict_output || request->binary.options.evidence != CONV_FROM_BRANCHES)
		return misuse(
			verb,
			"--skip-symbolization writes only ranges and branches, so it excludes "
			"--mispredict-output, --leading-ip-only and --addresses-only");
	return STATUS_SUCCESS;
}

enum exit_status complete_profile_request(const char *verb, struct profile_request *request,
					  const struct run_request *run)
{
	request->build.thread_count = run->thread_count;
	request->build.progress = run->progress;
	sort_binaries(&request->binary.paths);
	TRY_STATUS(complete_binary_request(verb, &request->binary));
	TRY_STATUS(complete_search_request(verb, &request->search));
	TRY_STATUS(complete_tuning_request(verb, &request->tuning, &request->build));
	TRY_STATUS(check_binaries(verb, request));
	if (!request->output == !request->output_folder)
		return misuse(verb,
			      "say where to write, with either -o FILE or --output-dir FOLDER");
	TRY_STATUS(complete_mispredictions(verb, request));
	return request->skips_symbolization ? check_unsymbolized(verb, request)
					    : complete_format(verb, request);
}
