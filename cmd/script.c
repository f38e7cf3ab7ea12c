/* hwpgo script: any recording as perf script text. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/binary_options.h"
#include "common/counting.h"
#include "common/output.h"
#include "common/read_options.h"
#include "common/summary.h"
#include "export/export.h"
#include "pipeline/input.h"
#include "verbs.h"

static const char introduction[] =
	"Examples:\n"
	"  hwpgo script app.tb7 | less\n"
	"  hwpgo script --binary app -o app.script perf.data\n"
	"  llvm-profgen --binary app --perfscript app.script -o app.prof\n"
	"\n"
	"Usage: hwpgo script [OPTION]... RECORDING\n"
	"\n"
	"Writes a recording as `perf script` would. With --binary, writes that binary's samples from\n"
	"every process on one mapping, in the form that llvm-profgen reads.\n";

struct request {
	struct read_request read;
	struct binary_request binary;
	const char *output;
};

static const struct option_spec output_options[] = {
	{ "output", 'o', OPTION_TEXT, offsetof(struct request, output), "FILE",
	  "where to write, instead of standard output" },
	{ 0 },
};

/* What rebasing owns. */
struct rebasing {
	struct conv_image *image;
	struct conv_count_set counts;
	struct conv_selection selection;
	struct conv_emit_summary summary;
};

static void request_deinit(struct request *request)
{
	read_request_deinit(&request->read);
	binary_request_deinit(&request->binary);
}

static void rebasing_deinit(struct rebasing *rebasing)
{
	conv_emit_summary_deinit(&rebasing->summary);
	conv_selection_deinit(&rebasing->selection);
	conv_count_set_deinit(&rebasing->counts);
	conv_image_destroy(rebasing->image);
}

static struct conv_error *write_text(void *output, struct conv_buffer *text)
{
	return conv_output_write(output, text);
}

static bool copy_all(int from, FILE *to)
{
	char bytes[1 << 16];
	for (;;) {
		ssize_t size = read(from, bytes, sizeof(bytes));
		if (size == 0)
			return fflush(to) == 0;
		if (size < 0 ? errno != EINTR : fwrite(bytes, 1, (size_t)size, to) != (size_t)size)
			return false;
	}
}

/* Rebasing reads the recording twice, so a pipe is saved in a nameless file on standard input. */
static struct conv_error *save_if_pipe(const char **input)
{
	bool is_standard = strcmp(*input, "-") == 0;
	struct stat status;
	if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(*input, &status)) != 0 ||
	    !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return NULL;

	int source = is_standard ? dup(STDIN_FILENO) : open(*input, O_RDONLY | O_CLOEXEC);
	FILE *saved = source >= 0 ? tmpfile() : NULL;
	bool is_saved = saved && copy_all(source, saved) && dup2(fileno(saved), STDIN_FILENO) >= 0;
	struct conv_error *error =
		is_saved ? NULL : conv_error_from_errno(errno, *input, "copy to a temporary file");
	if (saved)
		fclose(saved);
	if (source >= 0)
		close(source);
	if (is_saved)
		lseek(STDIN_FILENO, 0, SEEK_SET);
	*input = "-";
	return error;
}

static struct conv_error *rebase(struct request *request, struct conv_text_sink sink)
{
	CONV_CLEANUP(rebasing_deinit) struct rebasing rebasing = { 0 };
	const char **path = &request->read.inputs.items[0];
	const char *binary = request->binary.paths.items[0];
	CONV_TRY(conv_image_open(binary, &rebasing.image));
	CONV_TRY(save_if_pipe(path));

	struct conv_collect_options options = { .read = request->read.options };
	CONV_CLEANUP(input_deinit) struct input input = { 0 };
	CONV_TRY(input_open_recording(&input, *path));
	CONV_TRY(conv_collect(&input.stream, &options, &rebasing.counts));
	CONV_TRY(check_for_samples(&request->read.inputs, &rebasing.counts));
	struct conv_select_options select = request->binary.options;
	select.takes_any_stacks = true;
	CONV_TRY(conv_select(&rebasing.counts, rebasing.image, &select, &rebasing.selection));
	struct conv_error *error = conv_account(&rebasing.selection, binary, &rebasing.summary);
	print_summary(&rebasing.summary);
	CONV_TRY(error);

	if (rebasing.selection.evidence != CONV_FROM_BRANCHES)
		conv_warn(&warning_log, CONV_WEAK_PROFILE,
			  "%s: the script holds only addresses, which llvm-profgen 22 cannot read; "
			  "use `hwpgo convert`",
			  binary);
	options.read.trace.log = NULL;
	CONV_TRY(input_open_recording(&input, *path));
	return conv_export_rebased(&input.stream, &options.read, rebasing.image,
				   &rebasing.selection, sink);
}

static struct conv_error *copy_events(const struct request *request, struct conv_text_sink sink)
{
	CONV_CLEANUP(input_deinit) struct input input = { 0 };
	CONV_TRY(input_open_recording(&input, request->read.inputs.items[0]));
	return conv_export_script(&input.stream, &request->read.options, sink);
}

static struct conv_error *write_script(struct request *request)
{
	const char *input = request->read.inputs.items[0];
	const char *path = request->output ? request->output : "-";
	CONV_TRY(output_check_distinct(path, input, "the recording"));
	conv_vector_for_each(binary, &request->binary.paths)
		CONV_TRY(output_check_distinct(path, *binary, "the binary"));
	CONV_CLEANUP(output_deinit) struct conv_output output = { 0 };
	CONV_TRY(output_open(&output, path));

	struct conv_text_sink sink = { write_text, &output };
	CONV_TRY(request->binary.paths.count > 0 ? rebase(request, sink)
						 : copy_events(request, sink));
	return output_commit(&output);
}

static bool asks_for_binary(const struct binary_request *binary)
{
	return binary->paths.count > 0 || binary->options.match.is_kernel ||
	       binary->module_paths.count > 0 || binary->event_lists.count > 0 ||
	       binary->leading_ip_only || binary->addresses_only ||
	       binary->options.ignores_call_stacks || binary->options.match.ignore_build_id;
}

enum exit_status run_script(char **arguments)
{
	CONV_CLEANUP(request_deinit) struct request request = { 0 };
	CONV_CLEANUP(run_request_deinit) struct run_request run = { 0 };
	const struct option_group groups[] = {
		{ "Recording", read_options, &request.read },
		{ "Rebasing", binary_options, &request.binary },
		{ "Output", output_options, &request },
		{ "Running", run_options, &run },
		{ 0 },
	};
	struct command_line line = { "script", introduction, groups,
				     .operands = &request.read.inputs };
	TRY_STATUS(parse_command_line(&line, arguments));
	run.forbids_bar = !request.output || strcmp(request.output, "-") == 0;
	TRY_STATUS(complete_run_request(line.verb, &run));
	TRY_STATUS(complete_read_request(line.verb, &request.read, &run, false));
	if (asks_for_binary(&request.binary) && request.binary.paths.count != 1)
		return misuse(line.verb, "rebasing needs one --binary FILE");
	TRY_STATUS(complete_binary_request(line.verb, &request.binary));
	return finish(write_script(&request));
}
