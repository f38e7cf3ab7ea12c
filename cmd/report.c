/* hwpgo report: what a profile says. */
#include "common/monitor.h"
#include "common/output.h"
#include "report/views.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo report --binary app app.prof\n"
	"  hwpgo report --binary app --function parse_line app.prof\n"
	"  hwpgo report --binary app --html -o report.html perf.data\n"
	"  hwpgo report --binary app --mispredicts perf.data\n"
	"  hwpgo report --json --diff old.prof new.prof\n"
	"\n"
	"Usage: hwpgo report [--binary FILE] [OPTION]... INPUT...\n"
	"\n"
	"Shows the hot functions and lines of a profile, of recordings or of counts. With the\n"
	"binary, it shows them in the source; only a profile can do without. \"-\" is standard\n"
	"input or output.\n";

static struct conv_error *open_output(struct conv_output *output,
				      const struct report_request *request)
{
	const char *path = request->output;
	conv_vector_for_each(input, &request->read.inputs)
		CONV_TRY(output_check_distinct(path, *input, "an input"));
	if (request->old_input)
		CONV_TRY(output_check_distinct(path, request->old_input, "an input"));
	conv_vector_for_each(binary, &request->binary.paths)
		CONV_TRY(output_check_distinct(path, *binary, "the binary"));
	return output_open(output, path);
}

static struct conv_error *spare_sources(const char *path, const struct conv_source_files *sources)
{
	conv_vector_for_each(file, &sources->all) {
		if ((*file)->found_path)
			CONV_TRY(output_check_distinct(path, (*file)->found_path, "a source file"));
	}
	return NULL;
}

static struct conv_error *format(struct findings *findings, struct conv_buffer *bytes)
{
	if (findings->request->as_html)
		return format_page(findings, bytes);
	return findings->request->as_json ? format_json(findings, bytes)
					  : format_text(findings, bytes);
}

static struct conv_error *report(const struct report_request *request)
{
	CONV_CLEANUP(output_deinit) struct conv_output output = { 0 };
	CONV_TRY(open_output(&output, request));
	CONV_CLEANUP(findings_deinit) struct findings findings = { 0 };
	CONV_TRY(findings_gather(&findings, request));

	conv_begin_phase(request->run.progress, "writing the report", NULL, 0);
	CONV_AUTO_BUFFER struct conv_buffer bytes = { 0 };
	CONV_TRY(format(&findings, &bytes));
	monitor_stop();
	CONV_TRY(spare_sources(request->output, &findings.sources));
	conv_source_files_warn(&findings.sources, &warning_log);
	CONV_TRY(conv_output_write(&output, &bytes));
	return output_commit(&output);
}

enum exit_status run_report(char **arguments)
{
	CONV_CLEANUP(report_request_deinit) struct report_request request = { 0 };
	TRY_STATUS(parse_report_request(&request, introduction, arguments));
	return finish(report(&request));
}
