#include "profiles/request.h"

#include <unistd.h>

#include "emit/emit.h"
#include "input/scan.h"
#include "profile/gcov.h"
#include "profiles/contexts.h"

#define FIELD(member) offsetof(struct profile_request, member)

const struct option_spec profile_options[] = {
	{ "output", 'o', OPTION_TEXT, FIELD(output), "FILE",
	  "where to write the profile, one for all binaries" },
	{ "output-dir", 0, OPTION_TEXT, FIELD(output_folder), "FOLDER",
	  "write NAME.prof there for each binary instead" },
	{ "all", 0, OPTION_FLAG, FIELD(takes_all_modules), NULL,
	  "take every sampled module that has debug info" },
	{ "format", 0, OPTION_TEXT, FIELD(format_name), "FORMAT",
	  "extbinary (the default), text, binary, or gcc for -fauto-profile",
	  .choices = "extbinary text binary gcc" },
	{ "gcov-version", 0, OPTION_TEXT, FIELD(gcov_version), "NUMBER",
	  "1, 2 or 3; by default what the binary's gcc reads", .choices = "1 2 3",
	  .is_advanced = true },
	{ "skip-symbolization", 0, OPTION_FLAG, FIELD(skips_symbolization), NULL,
	  "write llvm-profgen's unsymbolized profile; needs no debug info", .is_advanced = true },
	{ "use-first-loadable-segment-as-base", 0, OPTION_FLAG, FIELD(starts_at_first_segment),
	  NULL, "its offsets count from there, and not from the code", .is_advanced = true },
	{ "use-md5", 0, OPTION_FLAG, FIELD(write.hash_names), NULL,
	  "store hashes instead of names (extbinary)", .is_advanced = true },
	{ "compress", 0, OPTION_FLAG, FIELD(write.compress), NULL, "compress with zlib (extbinary)",
	  .is_advanced = true },
	{ "populate-profile-symbol-list", 0, OPTION_FLAG, FIELD(build.symbol_list), NULL,
	  "list all functions, so unsampled ones are cold (extbinary)", .is_advanced = true },
	{ "fill-zero-for-all-funcs", 0, OPTION_FLAG, FIELD(build.zero_all_functions), NULL,
	  "write unsampled functions too, with zero counts", .is_advanced = true },
	{ "mispredict-output", 0, OPTION_TEXT, FIELD(mispredict_output), "FILE",
	  "also write a profile of mispredictions" },
	{ "mispredict-event", 0, OPTION_TEXT, FIELD(mispredict_event_list), "NAME,...",
	  "its events, if they are not evident", .is_advanced = true },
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
	if (request->build_id_text && (count != 1 || request->takes_all_modules))
		return misuse(verb, "--filter-build-id goes with just one --binary");
	if (is_about_one && (count != 1 || request->takes_all_modules))
		return misuse(
			verb,
			"--module, --kernel, --debug-binary and --dwp go with just one --binary");
	return STATUS_SUCCESS;
}

static enum exit_status complete_build_id(const char *verb, struct profile_request *request)
{
	const char *text = request->build_id_text;
	if (!text)
		return STATUS_SUCCESS;
	struct conv_scan scan = { text, text + strlen(text) };
	if (!conv_scan_build_id(&scan, &request->build_id) || request->build_id.size == 0 ||
	    !conv_scan_is_done(scan))
		return misuse(verb, "--filter-build-id takes pairs of hex digits, not \"%s\"",
			      text);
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

static enum exit_status check_unsymbolized(const char *verb, const struct profile_request *request)
{
	if (request->binary.paths.count != 1 || request->takes_all_modules || !request->output)
		return misuse(verb, "--skip-symbolization goes with one --binary and -o");
	if (request->mispredict_output || request->binary.options.evidence != CONV_FROM_BRANCHES)
		return misuse(
			verb,
			"--skip-symbolization writes only ranges and branches, so it excludes "
			"--mispredict-output, --leading-ip-only and --addresses-only");
	/* llvm-profgen ignores its --format here, and scripts give it all the same. */
	bool asks_for_other = request->format_name && !request->format->is_text;
	if (request->format == &conv_gcc_format ||
	    (asks_for_other && !request->is_for_llvm_profgen))
		return misuse(verb, "--skip-symbolization writes only text, and not --format %s",
			      request->format_name);
	const struct {
		const char *name;
		bool is_given;
	} others[] = {
		{ "format", asks_for_other },
		{ "use-md5", request->write.hash_names },
		{ "compress", request->write.compress },
		{ "populate-profile-symbol-list", request->build.symbol_list },
		{ "fill-zero-for-all-funcs", request->build.zero_all_functions },
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(others); i++) {
		if (others[i].is_given)
			warn_of_idle_option(others[i].name, "--skip-symbolization");
	}
	warn_of_idle_options(tuning_options, &request->tuning, "--skip-symbolization");
	return STATUS_SUCCESS;
}

static enum exit_status complete_format(const char *verb, struct profile_request *request)
{
	request->format = request->format_name ? conv_profile_format_named(request->format_name)
					       : conv_profile_formats[0];
	if (!request->format)
		return misuse(verb, "unknown format \"%s\"; use extbinary, text, binary or gcc",
			      request->format_name);
	if (request->gcov_version && request->format != &conv_gcc_format)
		return misuse(verb, "--gcov-version needs --format gcc");
	if (request->skips_symbolization)
		return check_unsymbolized(verb, request);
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
	return request->format == &conv_gcc_format ? complete_for_gcc(verb, request)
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
	if (!events)
		return STATUS_SUCCESS;
	TRY_STATUS(check_event_list(verb, "mispredict-event", events));
	return add_event_names(&request->mispredict_events, events)
		       ? STATUS_SUCCESS
		       : finish(conv_error_no_memory());
}

/* The option that rules out calling contexts, or NULL. */
static const char *why_no_contexts(const struct profile_request *request)
{
	if (request->skips_symbolization)
		return "--skip-symbolization";
	if (request->format == &conv_gcc_format)
		return "--format gcc";
	if (request->binary.leading_ip_only)
		return "--leading-ip-only";
	if (request->binary.addresses_only)
		return "--addresses-only";
	return request->binary.options.ignores_call_stacks ? "--ignore-stack-samples" : NULL;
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
	TRY_STATUS(complete_build_id(verb, request));
	TRY_STATUS(complete_format(verb, request));
	TRY_STATUS(check_context_options(verb, &request->build, why_no_contexts(request)));
	if (request->is_for_llvm_profgen && request->build.contexts.nests == CONV_BY_DEFAULT)
		request->build.contexts.nests = CONV_YES;
	return STATUS_SUCCESS;
}
