/* hwpgo: picks the verb. */
#include <errno.h>
#include <signal.h>

#include "base/util.h"
#include "verbs.h"

#define VERSION "0.1.0"

static const struct verb {
	const char *name;
	enum exit_status (*run)(char **arguments);
	const char *help;
} verbs[] = {
	{ "record", run_record, "run a command and sample its branches, on any machine" },
	{ "convert", run_convert, "turn recordings into a profile for -fprofile-sample-use" },
	{ "check", run_check, "say whether a profile is good, and still fits a build" },
	{ "report", run_report, "show hot functions and lines, as text, JSON or a web page" },
	{ "inspect", run_inspect, "show a recording's events, processes, modules and losses" },
	{ "script", run_script, "write any recording as perf script text" },
	{ "count", run_count, "turn recordings into a small counts file; needs no binary" },
	{ "merge", run_merge, "add up counts files" },
	{ "emit", run_emit, "turn counts files into a profile" },
};

static void print_help(FILE *stream)
{
	fputs("Example:\n"
	      "  hwpgo record -- ./app\n"
	      "  hwpgo convert --binary app -o app.prof perf.data\n"
	      "  clang -O2 -gline-tables-only -fprofile-sample-use=app.prof app.c -o app\n"
	      "\n"
	      "Usage: hwpgo VERB [OPTION]...    (`hwpgo VERB --help` describes one)\n"
	      "\n",
	      stream);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(verbs); i++)
		fprintf(stream, "  %-10s%s\n", verbs[i].name, verbs[i].help);
}

static enum exit_status run(char **arguments)
{
	const char *word = arguments[0];
	for (size_t i = 0; i < CONV_ARRAY_COUNT(verbs); i++) {
		if (strcmp(word, verbs[i].name) == 0)
			return verbs[i].run(arguments + 1);
	}
	const char *option = word + strspn(word, "-");
	if (strcmp(option, "help") == 0 || strcmp(option, "h") == 0)
		print_help(stdout);
	else if (strcmp(option, "version") == 0)
		puts("hwpgo " VERSION);
	else
		return misuse(NULL, "unknown verb \"%s\"", word);
	return STATUS_SUCCESS;
}

/* Unlike SIG_IGN, a handler is not inherited by a recorded command. */
static void do_nothing(int signal_number)
{
	(void)signal_number;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return STATUS_MISUSE;
	}
	/* Past a file size limit, write then fails and the failure is reported like any other. */
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);

	enum exit_status status = run(argv + 1);
	if (status == STATUS_HELPED)
		status = STATUS_SUCCESS;
	if (status == STATUS_SUCCESS && (fflush(stdout) != 0 || ferror(stdout)))
		status = finish(conv_error_from_errno(errno, "standard output", "write"));
	return (int)status;
}
