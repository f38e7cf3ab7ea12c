/* Intel SEP and VTune traces as events: first all processes and mappings, then the samples. */
#include "trace/sep/fields.h"
#include "trace/sep/processes.h"
#include "trace/sep/result.h"

struct sep_reader {
	struct conv_sep_file file;
	struct conv_sep_samples samples;
	struct conv_sep_changes changes;
	uint64_t next; /* counts through the changes and on through the samples */
	uint64_t end;
};

static struct conv_error *sep_open(struct conv_trace *trace)
{
	struct sep_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return conv_error_no_memory();
	trace->state = reader;
	trace->info.samples_have_pids = true;
	reader->file.trace = trace;
	CONV_TRY(conv_sep_file_open(&reader->file));

	CONV_AUTO_VECTOR struct conv_sep_modules modules = { 0 };
	CONV_TRY(conv_sep_modules_read(&reader->file, &modules));
	CONV_TRY(conv_sep_samples_scan(&reader->samples, &reader->file));
	CONV_TRY(conv_sep_fields_check(&reader->file));
	if (reader->file.clock_mhz == 0)
		conv_warn(trace->log, CONV_DAMAGED,
			  "%s: its clock rate is missing; going on with ticks for nanoseconds",
			  trace->info.name);
	return conv_sep_processes_describe(trace, &modules, &reader->samples, &reader->changes);
}

static void sep_destroy(void *state)
{
	struct sep_reader *reader = state;
	conv_sep_file_deinit(&reader->file);
	conv_sep_samples_deinit(&reader->samples);
	conv_vector_deinit(&reader->changes);
	free(reader);
}

static struct conv_error *sep_start(struct conv_trace *trace)
{
	struct sep_reader *reader = trace->state;
	reader->next = trace->pass == CONV_PASS_ONLY_SAMPLES ? reader->changes.count : 0;
	reader->end = reader->changes.count;
	if (trace->pass == CONV_PASS_WITHOUT_SAMPLES)
		return NULL;
	reader->end += reader->samples.count;
	return conv_stream_seek(trace->stream, reader->file.samples.offset);
}

static struct conv_error *sep_next(struct conv_trace *trace, struct conv_event *event)
{
	struct sep_reader *reader = trace->state;
	if (reader->next == reader->end) {
		*event = (struct conv_event){ .kind = CONV_EVENT_END };
	} else if (reader->next < reader->changes.count) {
		*event = reader->changes.items[reader->next++];
	} else {
		CONV_TRY(conv_sep_sample_read(&reader->samples, &reader->file, event));
		event->moment.position = ++reader->next;
	}
	return NULL;
}

const struct conv_reader conv_sep_reader = {
	.format = "SEP trace",
	.recognises = conv_sep_has_magic,
	.find_in_folder = conv_sep_find_in_folder,
	.open = sep_open,
	.destroy = sep_destroy,
	.start = sep_start,
	.next = sep_next,
};
