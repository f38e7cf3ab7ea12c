/* hwpgo as llvm-profgen, whose flags `hwpgo convert` shares. Only some defaults differ. */
#include "dropin/dropins.h"
#include "profiles/conversion.h"

static const char introduction[] =
	"Examples:\n"
	"  llvm-profgen --binary=app --perfdata=perf.data --output=app.prof\n"
	"  llvm-profgen --binary=app --perfscript=app.script --format=text -o app.prof\n"
	"\n"
	"Usage: llvm-profgen --binary FILE --perfdata FILE --output FILE [OPTION]...\n"
	"\n"
	"This is hwpgo, taking the flags and defaults of llvm-profgen. A flag that --help-all does\n"
	"not list is refused. @FILE stands for the arguments in that file.\n";

struct request {
	struct conversion conversion;
	bool unused; /* takes the flags that change nothing */
	const char *unused_text;
	bool shows_mappings;
	bool shows_code;
	bool shows_probes;
	enum conv_choice takes_symbols;
	const char *data_trace;
	const char *sample_profile;
};

#define FIELD(member) offsetof(struct request, member)

static const struct option_spec own_options[] = {
	{ "pd", 0, OPTION_LIST, FIELD(conversion.request.inputs), "FILE", "--perfdata" },
	{ "ps", 0, OPTION_LIST, FIELD(conversion.request.inputs), "FILE", "--perfscript" },
	{ "up", 0, OPTION_LIST, FIELD(conversion.request.text_counts), "FILE",
	  "--unsymbolized-profile" },
	{ "pid", 0, OPTION_LIST, FIELD(conversion.request.pid_lists), "PID,...",
	  "only these processes, without their descendants" },
	{ "filter-build-id", 0, OPTION_TEXT, FIELD(conversion.build_id), "HEX",
	  "the build id that the binary has in the input" },
	{ "load-function-from-symbol", 0, OPTION_CHOICE, FIELD(takes_symbols), NULL,
	  "with probes, symbols stand in for DWARF; cannot be turned off" },
	{ "color", 0, OPTION_FLAG, FIELD(unused), NULL, "changes nothing" },
	{ "show-detailed-warning", 0, OPTION_FLAG, FIELD(unused), NULL,
	  "changes nothing; the summary has every loss" },
	{ "show-canonical-fname", 0, OPTION_FLAG, FIELD(unused), NULL,
	  "changes nothing, as there is no disassembly" },
	{ "show-source-locations", 0, OPTION_FLAG, FIELD(unused), NULL, "the same" },
	{ "disassemble-functions", 0, OPTION_TEXT, FIELD(unused_text), "NAME,...", "the same" },
	{ "show-mmap-events", 0, OPTION_FLAG, FIELD(shows_mappings), NULL,
	  "only warns; use `hwpgo script`" },
	{ "show-disassembly-only", 0, OPTION_FLAG, FIELD(shows_code), NULL, "refused" },
	{ "show-pseudo-probe", 0, OPTION_FLAG, FIELD(shows_probes), NULL, "refused" },
	{ "data-access-perftrace", 0, OPTION_TEXT, FIELD(data_trace), "FILE", "refused" },
	{ "llvm-sample-profile", 0, OPTION_TEXT, FIELD(sample_profile), "FILE", "refused" },
	{ 0 },
};

static void request_deinit(struct request *request)
{
	conversion_deinit(&request->conversion);
}

static enum exit_status refuse_what_we_lack(const struct request *request)
{
	if (request->shows_code || request->shows_probes)
		return misuse(NULL,
			      "--%s is not supported, as hwpgo prints neither code nor probes; use "
			      "LLVM's own llvm-profgen for that",
			      request->shows_code ? "show-disassembly-only" : "show-pseudo-probe");
	if (request->data_trace)
		return misuse(
			NULL,
			"--data-access-perftrace=%s is not supported, as hwpgo does not count "
			"accesses to virtual tables; leave it out",
			request->data_trace);
	if (request->sample_profile)
		return misuse(NULL,
			      "--llvm-sample-profile=%s is not supported, as hwpgo makes profiles "
			      "only from samples; give the recording, or rewrite the profile with "
			      "`llvm-profdata merge --sample`",
			      request->sample_profile);
	if (request->takes_symbols == CONV_NO)
		return misuse(NULL, "--load-function-from-symbol=false is not supported, as it "
				    "would only lose functions; leave it out");
	if (request->shows_mappings)
		conv_warn(
			&warning_log, CONV_UNSUPPORTED,
			"--show-mmap-events prints nothing here; `hwpgo script` shows the mappings");
	return STATUS_SUCCESS;
}

enum exit_status run_as_llvm_profgen(char **arguments)
{
	static char help[] = "--help-all";
	for (char **next = arguments; *next; next++) {
		const char *name = *next + strspn(*next, "-");
		if (name > *next &&
		    (strcmp(name, "help-hidden") == 0 || conv_starts_with(name, "help-list")))
			*next = help;
	}
	CONV_CLEANUP(request_deinit) struct request request = { 0 };
	struct conversion *conversion = &request.conversion;
	conversion->request.verb = "convert";
	struct option_group own = { "Only as llvm-profgen", own_options, &request };
	TRY_STATUS(parse_conversion(conversion, introduction, &own, arguments));
	TRY_STATUS(refuse_what_we_lack(&request));

	struct conv_filter *filter = &conversion->request.session.counting.read.filter;
	filter->excludes_descendants |= conversion->request.pid_lists.count > 0;
	conversion->tuning.warns_of_density = true;
	conversion->is_for_llvm_profgen = true;
	return run_conversion(conversion);
}
